#include "engine/decode_task.h"

#include <algorithm>

namespace tercuman {

Decode PlainDecode(const Request& request, std::span<const Token> source,
                   std::span<const Token> prefix) {
  const Direction& direction = DirectionOf(*request.model, request.direction);
  const Decoding& decoding = request.decoding;
  const int forced = static_cast<int>(direction.target_prefix.size() + prefix.size());
  const int fewest = prefix.empty() && request.direction != kTaskDirection ? 1 : 0;
  Decode decode = {
      .source = direction.source_prefix,
      .search = {.beam_size = std::max(decoding.beam_size, decoding.alternatives + 1),
                 .max_tokens = decoding.max_tokens > 0 ? decoding.max_tokens + forced : 0,
                 .min_tokens = std::max(decoding.min_tokens, fewest) + forced,
                 .length_penalty = decoding.length_penalty,
                 .exact = decoding.exact,
                 .prefix = direction.target_prefix,
                 .no_repeat_ngram = decoding.no_repeat_ngram,
                 .repetition_penalty = decoding.repetition_penalty,
                 .alternatives = decoding.alternatives}};
  decode.source.reserve(decode.source.size() + source.size() + direction.source_suffix.size());
  for (const Token& token : source) decode.source.push_back(token.id);
  for (const int32_t id : direction.source_suffix) decode.source.push_back(id);
  for (const Token& token : prefix) decode.search.prefix.push_back(token.id);
  return decode;
}

}  // namespace tercuman
