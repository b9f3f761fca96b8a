#include "engine/text/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/uchar.h>

#include <cstdint>

#include "absl/strings/ascii.h"
#include "engine/base/utf8.h"

namespace tercuman::text {
namespace {

using Mapping = void (*)(const char*, uint32_t, icu::StringPiece, icu::ByteSink&, icu::Edits*,
                         UErrorCode&);

std::string MapCase(std::string_view text, std::string_view language, Mapping mapping) {
  std::string mapped;
  icu::StringByteSink<std::string> sink(&mapped);
  UErrorCode status = U_ZERO_ERROR;
  mapping(std::string(BaseLanguage(language)).c_str(), 0, text, sink, nullptr, status);
  return mapped;
}

bool JoinsWord(char32_t before, char32_t c, char32_t after) {
  if (c == '\'' || c == U'’') return IsLetter(before) && IsLetter(after) && IsWordChar(after);
  return (c == '.' || c == ',') && IsDigit(before) && IsDigit(after);
}

}  // namespace

size_t FindInvalidUtf8(std::string_view text) { return utf8::FindInvalid(text); }

char32_t CharAt(std::string_view text, size_t offset) {
  if (offset >= text.size()) return 0;
  const UChar32 c = utf8::Read(text, offset);
  return c < 0 ? 0xFFFD : c;
}

char32_t CharBefore(std::string_view text, size_t offset) {
  return offset == 0 ? 0 : CharAt(text, PreviousChar(text, offset));
}

size_t NextChar(std::string_view text, size_t offset) {
  if (offset >= text.size()) return text.size();
  do ++offset;
  while (offset < text.size() && utf8::IsTrail(text[offset]));
  return offset;
}

size_t PreviousChar(std::string_view text, size_t offset) {
  if (offset == 0) return 0;
  do --offset;
  while (offset > 0 && utf8::IsTrail(text[offset]));
  return offset;
}

std::string ToUtf8(char32_t c) { return utf8::Write(c); }

bool IsLetter(char32_t c) { return c < 0x80 ? absl::ascii_isalpha(c) : u_isalpha(c); }
bool IsUpper(char32_t c) { return c < 0x80 ? absl::ascii_isupper(c) : u_isupper(c); }
bool IsLower(char32_t c) { return c < 0x80 ? absl::ascii_islower(c) : u_islower(c); }
bool IsDigit(char32_t c) { return c < 0x80 ? absl::ascii_isdigit(c) : u_isdigit(c); }
bool IsSpace(char32_t c) { return c < 0x80 ? absl::ascii_isspace(c) : u_isUWhiteSpace(c); }
bool IsPunctuation(char32_t c) { return u_ispunct(c); }
bool IsQuote(char32_t c) { return u_hasBinaryProperty(c, UCHAR_QUOTATION_MARK); }

bool IsDoubleQuote(char32_t c) { return IsQuote(c) && !IsAmong(c, U"'‘’‚‛‹›"); }

bool IsCurrency(char32_t c) { return c < 0x80 ? c == '$' : u_charType(c) == U_CURRENCY_SYMBOL; }

bool IsLineEnd(char32_t c) {
  return (c >= '\n' && c <= '\r') || c == 0x85 || c == 0x2028 || c == 0x2029;
}

bool IsUnspaced(char32_t c) {
  if (c < 0xE00) return false;
  if ((c >= 0x3001 && c <= 0x30FF) || (c >= 0xFF01 && c <= 0xFF9F && u_ispunct(c))) return true;
  return u_hasBinaryProperty(c, UCHAR_IDEOGRAPHIC) ||
         u_getIntPropertyValue(c, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
}

bool IsWordChar(char32_t c) {
  if (c < 0x80) return absl::ascii_isalnum(c);
  return (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) != 0 && !IsUnspaced(c);
}

Range Trim(std::string_view text, Range range) {
  const std::string_view part = range.In(text);
  const size_t end = SkipBackWhile(part, part.size(), IsSpace);
  return Range{SkipWhile(part.substr(0, end), 0, IsSpace), end}.Shifted(range.begin);
}

std::vector<Range> SplitWords(std::string_view text) {
  std::vector<Range> words;
  words.reserve(text.size() / 4 + 1);
  for (size_t begin = SkipWhile(text, 0, IsSpace); begin < text.size();) {
    size_t end = SkipWhile(text, begin, IsWordChar);
    while (end > begin &&
           JoinsWord(CharBefore(text, end), CharAt(text, end), CharAt(text, NextChar(text, end)))) {
      end = SkipWhile(text, NextChar(text, end), IsWordChar);
    }
    if (end == begin) end = NextChar(text, begin);
    words.push_back({begin, end});
    begin = SkipWhile(text, end, IsSpace);
  }
  return words;
}

std::string ToLower(std::string_view text, std::string_view language) {
  return MapCase(text, language, icu::CaseMap::utf8ToLower);
}

std::string ToUpper(std::string_view text, std::string_view language) {
  return MapCase(text, language, icu::CaseMap::utf8ToUpper);
}

std::string_view BaseLanguage(std::string_view language) {
  return language.substr(0, language.find_first_of("-_"));
}

bool IsListed(std::string_view list, std::string_view word) {
  if (word.empty()) return false;
  for (size_t at = list.find(word, 1); at != std::string_view::npos; at = list.find(word, at + 1)) {
    if (list[at - 1] == ' ' && CharAt(list, at + word.size()) == ' ') return true;
  }
  return false;
}

}  // namespace tercuman::text
