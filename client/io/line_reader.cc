#include "client/io/line_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status_macros.h"

namespace tercuman::client {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";

// Where to cut a line of which `text` is the start: after a sentence, else after a word, else
// between characters. Only the second half is searched, so that the time stays linear.
size_t FindCut(std::string_view text) {
  const size_t half = text.size() / 2;
  const auto after_last = [tail =
                               text.substr(half)](std::initializer_list<std::string_view> marks) {
    size_t end = 0;
    for (const std::string_view mark : marks) {
      if (const size_t at = tail.rfind(mark); at != tail.npos)
        end = std::max(end, at + mark.size());
    }
    return end;
  };
  if (const size_t end = after_last({". ", "! ", "? ", "。", "！", "？"})) return half + end;
  if (const size_t end = after_last({" ", "\t"})) return half + end;
  size_t cut = text.size() - 1;
  while ((text[cut] & 0xC0) == 0x80) --cut;
  return cut;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LineReader>> LineReader::Open(const std::string& path,
                                                             std::string encoding) {
  std::string name = NameOfInput(path);
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, absl::StrCat("Cannot read ", name));
  return std::unique_ptr<LineReader>(
      new LineReader(descriptor, std::move(name), std::move(encoding)));
}

LineReader::LineReader(int descriptor, std::string name, std::string encoding)
    : descriptor_(descriptor), name_(std::move(name)), encoding_(std::move(encoding)) {}

LineReader::~LineReader() { close(descriptor_); }

std::string LineReader::Locate(int64_t line) const { return absl::StrCat(name_, ":", line); }

absl::Status LineReader::CheckWholeSize(size_t bytes) const {
  if (bytes <= 64 << 20) return absl::OkStatus();
  return absl::InvalidArgumentError(Locate(line_) + ": It is over 64 MiB. Split the file.");
}

std::pair<size_t, size_t> LineReader::Measure() const {
  const std::string_view rest = std::string_view(text_).substr(position_);
  const std::string_view head = rest.substr(0, kMaxSegmentBytes);
  const size_t end = head.find_first_of("\r\n");
  if (end == head.npos) {
    if (head.size() == kMaxSegmentBytes) return {FindCut(head), 0};
    return {ended_ && fault_.empty() ? head.size() : 0, 0};
  }
  if (rest.substr(end) == "\r" && !ended_) return {0, 0};  // An LF may follow.
  return {end, rest.substr(end).starts_with("\r\n") ? 2 : 1};
}

bool LineReader::NeedsInput() const { return !ended_ && Measure() == std::pair<size_t, size_t>(); }

void LineReader::ReadBlock() {
  text_.erase(0, std::exchange(position_, 0));
  std::array<char, 1 << 16> block;
  const ssize_t count = read(descriptor_, block.data(), block.size());
  ended_ = count <= 0;
  if (count < 0) {
    fault_ = std::strerror(errno);
    return;
  }
  const std::string_view bytes(block.data(), count);
  if (decoder_ == nullptr) {
    auto decoder = TextDecoder::Create(encoding_, bytes);
    if (!decoder.ok()) {
      fault_ = decoder.status().message();
      ended_ = true;
      return;
    }
    decoder_ = *std::move(decoder);
  }

  const size_t old_size = text_.size();
  if (!decoder_->Decode(bytes, text_)) {
    fault_ = absl::StrCat("This is not ", decoder_->encoding(),
                          " text. Save it as UTF-8, or name its encoding with --encoding.");
  }
  if (const size_t nul = text_.find('\0', old_size); nul != text_.npos) {
    text_.resize(nul);
    fault_ = "A NUL byte: this is not plain text. If it is UTF-16, give --encoding UTF-16LE.";
  }
  ended_ = ended_ || !fault_.empty();
  if (!text_.empty() && !std::exchange(started_, true) && text_.starts_with(kByteOrderMark)) {
    position_ = kByteOrderMark.size();
  }
}

bool LineReader::ReadyWithin(int milliseconds) {
  pollfd input = {.fd = descriptor_, .events = POLLIN};
  while (NeedsInput()) {
    if (poll(&input, 1, milliseconds) <= 0) return false;
    ReadBlock();
  }
  return true;
}

absl::StatusOr<std::optional<Segment>> LineReader::Next() {
  while (NeedsInput()) ReadBlock();
  const auto [text_bytes, ending_bytes] = Measure();
  if (text_bytes + ending_bytes == 0) {
    if (fault_.empty()) return std::nullopt;
    return absl::InvalidArgumentError(
        absl::StrCat(decoder_ != nullptr ? Locate(line_) : name_, ": ", fault_));
  }
  Segment segment = {.text = text_.substr(position_, text_bytes),
                     .ending = text_.substr(position_ + text_bytes, ending_bytes),
                     .line = line_};
  position_ += text_bytes + ending_bytes;
  if (ending_bytes > 0) ++line_;
  return segment;
}

std::string NameOfInput(const std::string& path) { return path == "-" ? "standard input" : path; }

absl::StatusOr<std::string> ReadWhole(const std::string& path, std::string encoding) {
  TERCUMAN_ASSIGN_OR_RETURN(const auto reader, LineReader::Open(path, std::move(encoding)));
  std::string whole;
  while (true) {
    TERCUMAN_ASSIGN_OR_RETURN(const std::optional<Segment> segment, reader->Next());
    if (!segment) return whole;
    absl::StrAppend(&whole, segment->text, segment->ending);
    TERCUMAN_RETURN_IF_ERROR(reader->CheckWholeSize(whole.size()));
  }
}

absl::StatusOr<std::vector<std::string>> ReadNonBlankLines(const std::string& path,
                                                           std::string encoding) {
  TERCUMAN_ASSIGN_OR_RETURN(const auto reader, LineReader::Open(path, std::move(encoding)));
  std::vector<std::string> lines;
  while (true) {
    TERCUMAN_ASSIGN_OR_RETURN(const std::optional<Segment> segment, reader->Next());
    if (!segment) return lines;
    const std::string_view text = absl::StripAsciiWhitespace(segment->text);
    if (!text.empty()) lines.emplace_back(text);
  }
}

}  // namespace tercuman::client
