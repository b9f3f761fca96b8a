#include "client/files/spelling.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engine/text/unicode.h"

namespace tercuman::client::files {

std::string CollapseSpace(std::string_view text) {
  return absl::StrJoin(absl::StrSplit(text, absl::ByAsciiWhitespace(), absl::SkipEmpty()), " ");
}

std::string_view FromLastLineEnd(std::string_view space) {
  const size_t last = space.find_last_of("\r\n");
  if (last == space.npos) return space;
  return space.substr(last > 0 && space.substr(last - 1, 2) == "\r\n" ? last - 1 : last);
}

std::optional<std::string> ReadUnicodeEscape(std::string_view& rest) {
  const auto read = [&rest]() -> std::optional<char32_t> {
    uint32_t unit = 0;
    if (rest.size() < 4) return std::nullopt;
    const char* end = rest.data() + 4;
    if (std::from_chars(&rest[0], end, unit, 16).ptr != end) return std::nullopt;
    rest.remove_prefix(4);
    return unit;
  };
  const std::optional<char32_t> first = read();
  if (!first) return std::nullopt;
  if (*first < 0xD800 || *first > 0xDFFF) return text::ToUtf8(*first);
  const char32_t second = absl::ConsumePrefix(&rest, "\\u") ? read().value_or(0) : 0;
  if (*first > 0xDBFF || second < 0xDC00 || second > 0xDFFF) return std::nullopt;
  return text::ToUtf8(0x10000 + ((*first - 0xD800) << 10) + (second - 0xDC00));
}

std::string QuoteJson(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false,
                                   nlohmann::json::error_handler_t::replace);
}

}  // namespace tercuman::client::files
