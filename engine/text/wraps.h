#pragma once

#include <string_view>
#include <vector>

#include "engine/text/range.h"

namespace tercuman::text {

// A line end that is only there because the line was full.
struct Wrap {
  Range gap;             // With the spaces before it, and the next line's indentation and "> ".
  size_t text_end = 0;   // Where the gap begins, or before that a hyphen that only parts a word.
  bool is_space = true;  // If not, the text on its two sides touches.
};

// In plain text, this many spaces part two columns, as a tab does.
inline constexpr std::string_view kColumnGap = "    ";

// The wraps of the hard-wrapped prose in plain text from `begin` on, in order. A line end that is
// in doubt is none. Each paragraph is judged alone, and time is linear.
std::vector<Wrap> FindWraps(std::string_view text, size_t begin, std::string_view language);

}  // namespace tercuman::text
