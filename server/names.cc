#include "server/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace tercuman::server {

const char* Name(Priority priority) {
  return priority == Priority::kInteractive ? "interactive" : "bulk";
}

const char* Name(Precision precision) { return precision == Precision::kInt8 ? "int8" : "float32"; }

const char* Name(Warning warning) {
  switch (warning) {
    case Warning::kCut:
      return "cut";
    case Warning::kUntranslated:
      return "untranslated";
    case Warning::kRepetition:
      return "repetition";
    case Warning::kOmission:
      return "omission";
    case Warning::kSpanMisplaced:
      return "span_misplaced";
    case Warning::kNumberChanged:
      return "number_changed";
    case Warning::kLetterMissing:
      return "letter_missing";
    case Warning::kTagMisplaced:
      return "tag_misplaced";
  }
  return "unknown";
}

bool IsLabel(std::string_view text) {
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_.:", c);
  });
}

}  // namespace tercuman::server
