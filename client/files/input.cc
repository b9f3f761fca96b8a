#include "client/files/input.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/files/languages.h"
#include "engine/base/status_macros.h"
#include "engine/text/wraps.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

constexpr size_t kHeadBytes = 64 << 10;
// A longer paragraph is cut after a full stop, and at twice this anywhere.
constexpr size_t kParagraphBytes = 16 << 10;
// How long a line that stops in mid-sentence waits for a program to write the next.
constexpr int kNextLineMs = 100;

// Whether the engine would join the last of `lines` to one that ended its sentence.
bool MayGoOn(const std::string& lines, std::string_view language) {
  const std::vector<text::Wrap> wraps = text::FindWraps(lines + "and so on.", 0, language);
  return !wraps.empty() && wraps.back().gap.end == lines.size();
}

// `text` is the lines, one after another.
std::vector<Segment> JoinWrapped(std::vector<Segment> lines, std::string_view text,
                                 std::string_view language) {
  const std::vector<text::Wrap> wraps = text::FindWraps(text, 0, language);
  auto wrap = wraps.begin();
  std::vector<Segment> joined;
  size_t begin = 0;
  for (Segment& line : lines) {
    const bool continues = wrap != wraps.end() && wrap->gap.begin < begin;
    begin += line.text.size() + line.ending.size();
    if (continues) {
      ++wrap;
      absl::StrAppend(&joined.back().text, std::exchange(joined.back().ending, line.ending),
                      line.text);
    } else {
      joined.push_back(std::move(line));
    }
  }
  return joined;
}

absl::StatusOr<std::string> DeclaredEncoding(const std::string& path,
                                             std::string_view declaration) {
  if (declaration.empty()) return "UTF-8";
  const std::string head = PeekAtFile(path);
  std::string_view written;
  RE2::PartialMatch(head, RE2(declaration, RE2::Latin1), &written);
  const std::string name = absl::AsciiStrToUpper(written);
  // "CHARSET" is a template's blank. A file whose "UTF-16" could be read as ASCII is not UTF-16.
  if (name.empty() || name == "CHARSET" || name.starts_with("UTF") || name.ends_with("ASCII")) {
    return "UTF-8";
  }
  if (!TextDecoder::Create(name, head).ok()) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ":", LineCounter(head).LineAt(written.data() - head.data()),
        ": There is no encoding named \"", written, "\". Name the right one with --encoding."));
  }
  return name == "ISO-8859-1" ? "windows-1252" : name;  // As browsers read it.
}

}  // namespace

absl::StatusOr<std::unique_ptr<Input>> Input::Open(const std::string& path, std::string encoding,
                                                   std::string_view declaration) {
  if (encoding.empty()) {
    TERCUMAN_ASSIGN_OR_RETURN(encoding, DeclaredEncoding(path, declaration));
  }
  auto input = std::make_unique<Input>();
  TERCUMAN_ASSIGN_OR_RETURN(input->reader_, LineReader::Open(path, std::move(encoding)));
  input->declaration_ = declaration;
  return input;
}

absl::StatusOr<std::optional<Segment>> Input::NextSegment() {
  TERCUMAN_ASSIGN_OR_RETURN(std::optional<Segment> segment, reader_->Next());
  if (segment) {
    bytes_read_ += segment->text.size() + segment->ending.size();
    if (newline_.empty()) newline_ = segment->ending;
    if (is_limited_) TERCUMAN_RETURN_IF_ERROR(reader_->CheckWholeSize(bytes_read_));
  }
  return segment;
}

absl::StatusOr<std::optional<Segment>> Input::Join(bool all) {
  TERCUMAN_ASSIGN_OR_RETURN(std::optional<Segment> whole, NextSegment());
  while (whole && (all || whole->ending.empty())) {
    TERCUMAN_ASSIGN_OR_RETURN(const std::optional<Segment> part, NextSegment());
    if (!part) break;
    absl::StrAppend(&whole->text, whole->ending, part->text);
    whole->ending = part->ending;
    TERCUMAN_RETURN_IF_ERROR(reader_->CheckWholeSize(whole->text.size()));
  }
  return whole;
}

absl::StatusOr<std::optional<Segment>> Input::NextLine() { return Join(/*all=*/false); }

absl::StatusOr<std::string> Input::ReadAll() {
  TERCUMAN_ASSIGN_OR_RETURN(std::optional<Segment> whole, Join(/*all=*/true));
  return whole ? std::move(whole->text) + whole->ending : "";
}

absl::StatusOr<std::vector<Segment>> Input::NextParagraph(std::string_view language) {
  const std::string tag = IsLanguageTag(language) ? absl::AsciiStrToLower(language) : "en";
  std::vector<Segment> lines;
  std::string text;
  do {
    absl::StatusOr<std::optional<Segment>> next = NextSegment();
    if (!next.ok() && lines.empty()) return next.status();  // Or else the next call meets it again.
    std::optional<Segment> line = std::move(next).value_or(std::nullopt);
    if (!line) break;
    absl::StrAppend(&text, line->text, line->ending);
    const std::string_view words = absl::StripAsciiWhitespace(line->text);
    const bool is_last =
        words.empty() || text.size() >= (words.ends_with('.') ? 1 : 2) * kParagraphBytes;
    lines.push_back(*std::move(line));
    if (is_last) break;
  } while (Ready() || (MayGoOn(text, tag) && reader_->ReadyWithin(kNextLineMs)));
  return JoinWrapped(std::move(lines), text, tag);
}

void Input::DeclareUtf8(std::string& head) const {
  if (declaration_.empty()) return;
  // XHTML has two: the XML declaration's and a <meta>'s.
  const RE2 declaration(declaration_, RE2::Latin1);
  std::string_view rest = std::string_view(head).substr(0, kHeadBytes), name;
  const size_t size = rest.size();
  std::string declared;
  auto copied = rest.begin();
  while (RE2::FindAndConsume(&rest, declaration, &name)) {
    if (absl::EqualsIgnoreCase(name, "UTF-8")) continue;
    declared.append(copied, name.begin()).append("UTF-8");
    copied = name.end();
  }
  head.replace(0, size, declared.append(copied, rest.end()));
}

absl::Status Input::Error(int64_t line, std::string_view cause) const {
  return absl::InvalidArgumentError(absl::StrCat(Locate(line), ": ", cause));
}

std::string PeekAtFile(const std::string& path) {
  std::error_code absent;
  if (path == "-" || !std::filesystem::is_regular_file(path, absent)) return "";
  std::string head(kHeadBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(head.data(), head.size());
  head.resize(file.gcount());
  return head;
}

int64_t LineCounter::LineAt(size_t offset) {
  if (starts_.empty()) {
    starts_ = {0};
    for (size_t at = 0; at < text_.size(); ++at) {
      if (text_[at] == '\n' || (text_[at] == '\r' && text_.substr(at + 1, 1) != "\n")) {
        starts_.push_back(at + 1);
      }
    }
  }
  return std::ranges::upper_bound(starts_, offset) - starts_.begin();
}

}  // namespace tercuman::client::files
