#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"
#include "engine/text/format.h"

namespace tercuman::server {

struct Detection {
  std::string language;  // As NormalizeLanguage gives it. Empty if it cannot be told.
  bool confident = false;
  bool has_words = false;
  int percent = 0;         // Of the letters, that are in that language.
  bool has_other = false;  // Some of the text looks like another language.

  // From 0 to 100. It ranks detections, and is no probability.
  int confidence() const { return language.empty() ? 0 : percent / (confident ? 1 : 2); }
};

// UNIMPLEMENTED if the server was built without CLD2.
absl::Status CanDetect();

// The language that most of the text is in. Where the text leaves room for doubt, the first of
// `likely` that it could be in wins. Time is linear. Thread-safe.
Detection Detect(const std::string& text, Format format, std::span<const std::string> likely);

// Whether the plain text, which is UTF-8, is in `language` beyond doubt, even to a reader who
// expects `rival`. That may be empty.
bool IsClearlyIn(const std::string& text, const std::string& language, const std::string& rival);

}  // namespace tercuman::server
