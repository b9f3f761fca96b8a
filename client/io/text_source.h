#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace tercuman::client {

// A text to translate. Its translation, followed by `ending`, takes its place in the output.
struct Segment {
  std::string text;
  std::string ending;
  int64_t line = 0;  // From 1.

  // If not empty, these take the place of the request's.
  std::string format;
  std::string from;
};

// The texts of one input, in order.
class TextSource {
 public:
  virtual ~TextSource() = default;

  // Nothing at the end. An error names the input, the line and the cause.
  virtual absl::StatusOr<std::optional<Segment>> Next() = 0;

  // False if Next would wait for a person or another program.
  virtual bool Ready() = 0;

  // How a message names a line, as in "notes.txt:12".
  virtual std::string Locate(int64_t line) const = 0;
};

}  // namespace tercuman::client
