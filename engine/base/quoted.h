#pragma once

#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace tercuman {

// The start of a value from a file or a caller, for an error: in quotes and in printable ASCII.
inline std::string Quoted(std::string_view text) {
  constexpr size_t kShown = 100;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kShown)),
                      text.size() > kShown ? "...\"" : "\"");
}

}  // namespace tercuman
