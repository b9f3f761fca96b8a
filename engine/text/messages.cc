#include "engine/text/messages.h"

#include <algorithm>

#include "engine/text/unicode.h"

namespace tercuman::text {
namespace {

constexpr size_t kLongestQuotation = 64;

bool IsNameChar(char32_t c) { return IsWordChar(c) || c == '_' || c == '.'; }

// "one", "=0", and the "offset:1" that may come before the first.
bool IsSelectorChar(char32_t c) {
  return IsNameChar(c) || IsSpace(c) || c == '=' || c == ':' || c == '-';
}

// Reads a name and the comma after it.
std::string_view ReadField(std::string_view source, size_t& offset) {
  const size_t begin = SkipWhile(source, offset, IsSpace);
  const size_t end = SkipWhile(source, begin, IsNameChar);
  offset = SkipWhile(source, end, IsSpace);
  return CharAt(source, offset++) == ',' ? Range{begin, end}.In(source) : "";
}

}  // namespace

std::optional<Message> MessageFinder::At(size_t offset) {
  size_t at = offset + 1;
  if (ReadField(source_, at).empty() ||
      !IsListed(" plural select selectordinal ", ReadField(source_, at))) {
    return std::nullopt;
  }
  Message message;
  while (true) {
    const size_t selector = SkipWhile(source_, at, IsSpace);
    at = SkipWhile(source_, selector, IsSelectorChar);
    if (at == selector) break;
    const size_t end = CharAt(source_, at) == '{' ? EndOfBraces(at) : 0;
    if (end == 0) return std::nullopt;
    message.branches.push_back({at + 1, end - 1});
    at = end;
  }
  if (message.branches.empty() || CharAt(source_, at) != '}') return std::nullopt;
  message.range = {offset, at + 1};
  return message;
}

size_t MessageFinder::EndOfBraces(size_t offset) {
  if (braces_.empty()) {
    std::vector<size_t> open;
    for (size_t at = 0; at < source_.size(); ++at) {
      if (source_.substr(at, 2) == "''") {
        ++at;
      } else if (const size_t quoted = QuotedSyntaxSize(source_.substr(at)); quoted > 0) {
        at += quoted - 1;
      } else if (source_[at] == '{') {
        open.push_back(braces_.size());
        braces_.push_back({at, 0});
      } else if (source_[at] == '}' && !open.empty()) {
        braces_[open.back()].end = at + 1;
        open.pop_back();
      }
    }
    braces_.push_back({source_.size(), 0});
  }
  const auto found = std::ranges::lower_bound(braces_, offset, {}, &Range::begin);
  return found->begin == offset ? found->end : 0;
}

bool IsForOne(std::string_view source, size_t offset) {
  const size_t end = SkipBackWhile(source, offset - 1, IsSpace);
  const size_t begin =
      SkipBackWhile(source, end, [](char32_t c) { return IsNameChar(c) || c == '='; });
  return IsListed(" one =1 ", Range{begin, end}.In(source));
}

size_t QuotedSyntaxSize(std::string_view text) {
  if (!text.starts_with("'{") && !text.starts_with("'}") && !text.starts_with("'#")) return 0;
  return text.substr(0, kLongestQuotation).find('\'', 1) + 1;  // npos gives 0.
}

}  // namespace tercuman::text
