#pragma once

#include <unicode/utf8.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// ICU's macros for UTF-8, as functions.
namespace tercuman::utf8 {

inline bool IsTrail(char byte) { return U8_IS_TRAIL(byte); }

// The character at `offset`, which moves past it. Negative if the bytes there are not UTF-8.
inline int32_t Read(std::string_view text, size_t& offset) {
  UChar32 character = 0;
  U8_NEXT(text, offset, text.size(), character);  // NOLINT(bugprone-*)
  return character;
}

inline std::string Write(char32_t character) {
  char bytes[U8_MAX_LENGTH];
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, character);  // NOLINT(bugprone-*)
  return {bytes, size};
}

// The offset of the first byte that is not UTF-8, or npos.
inline size_t FindInvalid(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    const size_t begin = offset;
    if (Read(text, offset) < 0) return begin;
  }
  return std::string_view::npos;
}

inline bool IsValid(std::string_view text) { return FindInvalid(text) == std::string_view::npos; }

}  // namespace tercuman::utf8
