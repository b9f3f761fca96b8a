#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "engine/text/range.h"

// Characters and words of UTF-8 text. Offsets are in bytes. Text is valid unless a function says
// otherwise, and a language is a BCP 47 tag.
namespace tercuman::text {

// Stands in a text for something that is not translated, and counts as one word.
inline constexpr char32_t kObject = 0xFFFC;
inline constexpr std::string_view kObjectText = "\uFFFC";

// The offset of the first byte that is not UTF-8, or npos.
size_t FindInvalidUtf8(std::string_view text);

// The character that starts, or ends, at `offset`; 0 beyond the text.
char32_t CharAt(std::string_view text, size_t offset);
char32_t CharBefore(std::string_view text, size_t offset);

// The offset one character on, or back. Neither leaves the text.
size_t NextChar(std::string_view text, size_t offset);
size_t PreviousChar(std::string_view text, size_t offset);

std::string ToUtf8(char32_t c);

inline bool IsAmong(char32_t c, std::u32string_view set) { return set.find(c) != set.npos; }

bool IsLetter(char32_t c);
bool IsUpper(char32_t c);
bool IsLower(char32_t c);
bool IsDigit(char32_t c);
bool IsSpace(char32_t c);
bool IsLineEnd(char32_t c);
bool IsPunctuation(char32_t c);
bool IsQuote(char32_t c);
bool IsDoubleQuote(char32_t c);
bool IsCurrency(char32_t c);

// Of a script that puts no spaces between words, or its punctuation.
bool IsUnspaced(char32_t c);

// A letter, mark or digit of a script that puts spaces between words.
bool IsWordChar(char32_t c);

// Where the run of characters that satisfy `in_run` ends, from `offset` on.
template <typename Predicate>
size_t SkipWhile(std::string_view text, size_t offset, Predicate in_run) {
  while (offset < text.size() && in_run(CharAt(text, offset))) offset = NextChar(text, offset);
  return offset;
}

// Where the run that ends at `offset` begins.
template <typename Predicate>
size_t SkipBackWhile(std::string_view text, size_t offset, Predicate in_run) {
  while (offset > 0 && in_run(CharBefore(text, offset))) offset = PreviousChar(text, offset);
  return offset;
}

template <typename Predicate>
bool HasAny(std::string_view text, Predicate wanted) {
  return SkipWhile(text, 0, [&](char32_t c) { return !wanted(c); }) < text.size();
}

inline bool HasLetter(std::string_view text) { return HasAny(text, IsLetter); }

// `range` without the white space at its ends.
Range Trim(std::string_view text, Range range);

// Runs of word characters, and each other character that is not white space. An apostrophe between
// letters and a point or comma between digits stay inside their word.
std::vector<Range> SplitWords(std::string_view text);

std::string ToLower(std::string_view text, std::string_view language);
std::string ToUpper(std::string_view text, std::string_view language);

// "de" for "de-ch".
std::string_view BaseLanguage(std::string_view language);

// Whether `word` is one of `list`, which has a space before and after each of its words.
bool IsListed(std::string_view list, std::string_view word);

}  // namespace tercuman::text
