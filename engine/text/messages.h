#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/text/range.h"

namespace tercuman::text {

// An ICU plural or select argument: "{n, plural, one {# file} other {# files}}".
struct Message {
  Range range;
  std::vector<Range> branches;  // Without their braces.
};

// Finds the messages of one text, in time that is linear over all calls.
class MessageFinder {
 public:
  explicit MessageFinder(std::string_view source) : source_(source) {}

  // The message that begins at `offset`, if there is one.
  std::optional<Message> At(size_t offset);

 private:
  // One past the brace that closes the one at `offset`, or 0.
  size_t EndOfBraces(size_t offset);

  std::string_view source_;
  std::vector<Range> braces_;  // By their beginning. Made when first needed.
};

// Whether the branch that begins at `offset`, after its brace, is for a count of one.
bool IsForOne(std::string_view source, size_t offset);

// The size of the quoted syntax that `text` begins with in a message, such as "'{'", or 0.
size_t QuotedSyntaxSize(std::string_view text);

}  // namespace tercuman::text
