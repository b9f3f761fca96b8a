#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/files/input.h"

namespace tercuman::client::files {

struct Cue {
  std::string before;  // All since the text of the last cue, up to the end of the timing line.
  std::vector<Segment> lines;  // Of its text.
  int64_t start_ms = 0;
  int64_t end_ms = 0;
};

// Reads SRT or WebVTT a cue at a time. What follows the last text comes as a cue with no lines.
class CueReader {
 public:
  // `language` replaces that of a WebVTT header.
  CueReader(Input& input, bool is_vtt, std::string language)
      : input_(input), is_vtt_(is_vtt), language_(std::move(language)) {}

  absl::StatusOr<std::optional<Cue>> Next();

 private:
  // Reads up to the next timing line, and leaves that in `timing_`.
  absl::StatusOr<std::vector<Segment>> ReadToTiming();
  absl::Status CheckHead(std::vector<Segment>& lines) const;
  absl::Status CheckVttBlocks(const std::vector<Segment>& lines, size_t from) const;
  size_t CountTextLines(const std::vector<Segment>& lines) const;

  Input& input_;
  const bool is_vtt_;
  const std::string language_;
  bool started_ = false;
  bool ended_ = false;
  std::optional<Cue> timing_;  // The next cue, as far as it has been read.
  std::string rest_;           // What followed the text of the last cue.
};

}  // namespace tercuman::client::files
