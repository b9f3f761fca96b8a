#include "engine/preparation/alignment_heads.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "absl/strings/ascii.h"
#include "engine/model/forced_pass.h"

namespace tercuman {
namespace {

constexpr size_t kHeads = 4;

// Each token's own text, so that separate vocabularies compare.
std::vector<std::string> Pieces(const Tokenizer& tokenizer, std::span<const int32_t> ids,
                                Tokenizer::Side side) {
  std::vector<std::string> pieces;
  for (const int32_t& id : ids) {
    pieces.emplace_back(absl::StripAsciiWhitespace(tokenizer.Decode({&id, 1}, side).text));
  }
  return pieces;
}

}  // namespace

std::vector<Head> ChooseAlignmentHeads(const Model& model, const Tokenizer& tokenizer,
                                       const Direction& direction, Rehearsal& rehearsal) {
  std::vector<Head> heads;
  for (int layer = model.architecture.decoder.layers; layer-- > 0;) {
    for (int head = 0; head < model.architecture.decoder.heads; ++head)
      heads.push_back({layer, head});
  }
  const Rehearsal::Sentences sentences = Rehearsal::BuiltInSentences(tokenizer);

  std::vector<float> merit(heads.size());
  for (const auto& [source, target] : rehearsal.Translate(direction, sentences, 48)) {
    const std::vector<float> attention =
        ForcedPass(model, source, target, rehearsal.workspace(), heads);
    const std::vector<std::string> from = Pieces(tokenizer, source, Tokenizer::Side::kSource);
    const std::vector<std::string> to = Pieces(tokenizer, target, Tokenizer::Side::kTarget);
    for (size_t t = 0; t < to.size(); ++t) {
      if (std::ranges::none_of(to[t], absl::ascii_isalnum) || std::ranges::count(to, to[t]) != 1 ||
          std::ranges::count(from, to[t]) != 1) {
        continue;
      }
      const size_t copied = std::ranges::find(from, to[t]) - from.begin();
      // Row t + 1 is the step that takes the token as its input.
      for (size_t h = 0; h < heads.size(); ++h) {
        merit[h] += attention[((t + 1) * heads.size() + h) * source.size() + copied];
      }
    }
  }

  std::vector<size_t> order(heads.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t h) { return std::pair(-merit[h], h); });
  std::vector<Head> best(std::min(kHeads, heads.size()));
  for (size_t i = 0; i < best.size(); ++i) best[i] = heads[order[i]];
  return best;
}

}  // namespace tercuman
