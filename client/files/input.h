#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/line_reader.h"

namespace tercuman::client::files {

// A file that is being read, as UTF-8 without a byte order mark.
class Input {
 public:
  // The first group of the regular expression `declaration` finds the place where the format names
  // its own encoding. That is used if `encoding` is empty. With neither, the file is UTF-8.
  static absl::StatusOr<std::unique_ptr<Input>> Open(const std::string& path, std::string encoding,
                                                     std::string_view declaration);

  // As LineReader gives them: a long line comes in parts.
  absl::StatusOr<std::optional<Segment>> NextSegment();
  absl::StatusOr<std::optional<Segment>> NextLine();
  absl::StatusOr<std::string> ReadAll();

  // The next lines of plain text, up to a blank one or a pause in the input. Those that the engine
  // reads as hard-wrapped prose come as one segment. Empty at the end. `language` may be empty.
  absl::StatusOr<std::vector<Segment>> NextParagraph(std::string_view language);

  // For a file that is held whole, though read in parts: it gets the limit that ReadAll has.
  void LimitSize() { is_limited_ = true; }

  // Makes the declaration in `head`, the start of the file, true of the output.
  void DeclareUtf8(std::string& head) const;

  bool Ready() { return reader_->Ready(); }
  std::string Locate(int64_t line) const { return reader_->Locate(line); }
  absl::Status Error(int64_t line, std::string_view cause) const;

  // The first line end that has been read, for the lines that we add.
  std::string_view newline() const { return newline_.empty() ? "\n" : std::string_view(newline_); }
  size_t bytes_read() const { return bytes_read_; }

 private:
  // Joins segments, up to the end of a line or of the file.
  absl::StatusOr<std::optional<Segment>> Join(bool all);

  std::unique_ptr<LineReader> reader_;
  std::string declaration_;
  std::string newline_;
  size_t bytes_read_ = 0;
  bool is_limited_ = false;
};

// The first bytes of a regular file. Empty for anything else.
std::string PeekAtFile(const std::string& path);

// Gives the lines of offsets in a text.
class LineCounter {
 public:
  explicit LineCounter(std::string_view text) : text_(text) {}

  int64_t LineAt(size_t offset);

 private:
  std::string_view text_;
  std::vector<size_t> starts_;
};

}  // namespace tercuman::client::files
