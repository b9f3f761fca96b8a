#pragma once

#include <optional>
#include <string>
#include <string_view>

// White space and escapes, as several formats have them.
namespace tercuman::client::files {

// With one space for each run of white space, and none at the ends.
std::string CollapseSpace(std::string_view text);

// White space from its last line end on. All of it, if it has none.
std::string_view FromLastLineEnd(std::string_view space);

// Reads the "XXXX" after a "\u" from `rest`, and a second escape if the two are a surrogate pair.
std::optional<std::string> ReadUnicodeEscape(std::string_view& rest);

// A JSON string. A byte that is not UTF-8 becomes U+FFFD.
std::string QuoteJson(std::string_view text);

}  // namespace tercuman::client::files
