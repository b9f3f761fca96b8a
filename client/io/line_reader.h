#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/io/text_decoder.h"
#include "client/io/text_source.h"

namespace tercuman::client {

// Reads plain text of any size in bounded memory, a line at a time. Lines end in LF, CRLF or CR.
// The segments, joined, are the input as UTF-8 without a byte order mark.
class LineReader : public TextSource {
 public:
  // A longer line comes in several segments, cut between sentences where it has any.
  static constexpr size_t kMaxSegmentBytes = 32 << 10;

  // The path "-" is standard input. `encoding` is as TextDecoder takes it.
  static absl::StatusOr<std::unique_ptr<LineReader>> Open(const std::string& path,
                                                          std::string encoding = "UTF-8");

  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader() override;

  absl::StatusOr<std::optional<Segment>> Next() override;
  bool Ready() override { return ReadyWithin(0); }
  bool ReadyWithin(int milliseconds);
  std::string Locate(int64_t line) const override;

  // An error if `bytes` of this input are more than may be held as one piece: 64 MiB.
  absl::Status CheckWholeSize(size_t bytes) const;

 private:
  LineReader(int descriptor, std::string name, std::string encoding);

  // The bytes of the next segment's text and ending. Both are 0 if more must be read first.
  std::pair<size_t, size_t> Measure() const;
  bool NeedsInput() const;
  void ReadBlock();

  const int descriptor_;
  const std::string name_;
  const std::string encoding_;
  std::unique_ptr<TextDecoder> decoder_;
  std::string text_;  // Decoded, and handed out up to `position_`.
  size_t position_ = 0;
  int64_t line_ = 1;
  bool started_ = false;  // Some text has been decoded.
  bool ended_ = false;
  std::string fault_;  // Why the input ended early. It lies just after `text_`.
};

// How a message names the input at `path`.
std::string NameOfInput(const std::string& path);

// All of a file of up to 64 MiB, as LineReader decodes it.
absl::StatusOr<std::string> ReadWhole(const std::string& path, std::string encoding);

// A file's lines that hold more than whitespace, trimmed.
absl::StatusOr<std::vector<std::string>> ReadNonBlankLines(const std::string& path,
                                                           std::string encoding = "UTF-8");

}  // namespace tercuman::client
