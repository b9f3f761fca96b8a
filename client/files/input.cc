#include "client/files/input.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status_macros.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

constexpr size_t kHeadBytes = 64 << 10;

// Empty, or a part of `head`.
std::string_view FindDeclared(std::string_view head, std::string_view declaration) {
  std::string_view name;
  RE2::PartialMatch(head.substr(0, kHeadBytes), RE2(declaration, RE2::Latin1), &name);
  return name;
}

std::string DeclaredEncoding(const std::string& path, std::string_view declaration) {
  const std::string name = absl::AsciiStrToUpper(FindDeclared(PeekAtFile(path), declaration));
  // "CHARSET" is a template's blank. A file whose "UTF-16" could be read as ASCII is not UTF-16.
  if (name.empty() || name == "CHARSET" || name.starts_with("UTF") || name.ends_with("ASCII")) {
    return "UTF-8";
  }
  return name == "ISO-8859-1" ? "windows-1252" : name;  // As browsers read it.
}

}  // namespace

absl::StatusOr<std::unique_ptr<Input>> Input::Open(const std::string& path, std::string encoding,
                                                   std::string_view declaration) {
  if (encoding.empty()) {
    encoding = declaration.empty() ? "UTF-8" : DeclaredEncoding(path, declaration);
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
    if (whole->text.size() > kMaxWholeBytes) return Error(part->line, "It is over 64 MiB.");
  }
  return whole;
}

absl::StatusOr<std::optional<Segment>> Input::NextLine() { return Join(/*all=*/false); }

absl::StatusOr<std::string> Input::ReadAll() {
  TERCUMAN_ASSIGN_OR_RETURN(std::optional<Segment> whole, Join(/*all=*/true));
  return whole ? std::move(whole->text) + whole->ending : "";
}

void Input::DeclareUtf8(std::string& head) const {
  if (declaration_.empty()) return;
  const std::string_view name = FindDeclared(head, declaration_);
  if (name.empty() || absl::EqualsIgnoreCase(name, "UTF-8")) return;
  head.replace(name.data() - head.data(), name.size(), "UTF-8");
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
