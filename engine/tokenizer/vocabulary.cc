#include "engine/tokenizer/vocabulary.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "engine/base/utf8.h"

namespace tercuman {
namespace {

constexpr std::string_view kSpace = "\u2581";

char ByteOf(std::string_view spelling) {
  absl::ConsumePrefix(&spelling, "<0x");
  uint8_t byte = 0;
  std::from_chars(spelling.data(), spelling.data() + spelling.size(), byte, 16);
  return static_cast<char>(byte);
}

// Printable Latin-1 bytes stand for themselves, and the others take U+0100 and what follows.
constexpr auto kCharacterOfByte = [] {
  std::array<int32_t, 256> characters{};
  int32_t spare = 0x100;
  for (int byte = 0; byte < 256; ++byte) {
    const bool printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    characters[byte] = printable ? byte : spare++;
  }
  return characters;
}();

// An added token is spelt plainly.
std::string BytesOf(std::string_view spelling) {
  std::string bytes;
  for (size_t i = 0; i < spelling.size();) {
    const auto found = std::ranges::find(kCharacterOfByte, utf8::Read(spelling, i));
    if (found == kCharacterOfByte.end()) return std::string(spelling);
    bytes += static_cast<char>(found - kCharacterOfByte.begin());
  }
  return bytes;
}

}  // namespace

std::string SpellByte(uint8_t byte) { return utf8::Write(kCharacterOfByte[byte]); }

absl::StatusOr<Vocabulary> Vocabulary::Create(std::span<const Piece> pieces, Notation notation) {
  const auto unknown = std::ranges::find(pieces, Kind::kUnknown, &Piece::kind);
  if (unknown == pieces.end()) return absl::InvalidArgumentError("it has no unknown token");

  Vocabulary result;
  result.notation_ = notation;
  result.unknown_token_ = static_cast<int32_t>(unknown - pieces.begin());
  result.slots_.assign(std::bit_ceil(2 * pieces.size()), result.unknown_token_);
  result.starts_.push_back(0);
  for (const Piece& piece : pieces) {
    const int32_t id = result.size();
    if (!utf8::IsValid(piece.spelling)) {
      return absl::InvalidArgumentError(absl::StrCat("piece ", id, " is not UTF-8"));
    }
    result.spellings_ += piece.spelling;
    result.starts_.push_back(result.spellings_.size());
    result.kinds_.push_back(piece.kind);
    if (piece.kind == Kind::kText || piece.kind == Kind::kByte) {
      result.slots_[result.Slot(piece.spelling)] = id;
    }
  }
  result.spellings_.shrink_to_fit();
  return result;
}

std::string_view Vocabulary::spelling(int32_t id) const {
  return std::string_view(spellings_).substr(starts_[id], starts_[id + 1] - starts_[id]);
}

size_t Vocabulary::Slot(std::string_view wanted) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = std::hash<std::string_view>()(wanted) & mask;
  while (slots_[slot] != unknown_token_ && spelling(slots_[slot]) != wanted) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

int32_t Vocabulary::Find(std::string_view spelling) const { return slots_[Slot(spelling)]; }

DecodedText Vocabulary::Decode(std::span<const int32_t> ids) const {
  DecodedText result;
  result.tokens.reserve(ids.size());
  bool at_start = true;
  std::string character;  // The bytes of an unfinished one.
  const auto add_byte = [&](char byte) {
    if (!utf8::IsTrail(byte) || character.size() == U8_MAX_LENGTH) character.clear();
    character += byte;
    if (utf8::IsValid(character)) result.text += std::exchange(character, {});
  };
  for (const int32_t id : ids) {
    const auto begin = static_cast<uint32_t>(result.text.size());
    if (kind(id) == Kind::kByte) {
      add_byte(ByteOf(spelling(id)));
    } else if (kind(id) != Kind::kText) {
      character.clear();
    } else if (notation_ == Notation::kByteLevel) {
      std::ranges::for_each(BytesOf(spelling(id)), add_byte);
    } else {
      character.clear();
      const std::string_view text =
          at_start ? absl::StripPrefix(spelling(id), kSpace) : spelling(id);
      result.text += absl::StrReplaceAll(text, {{kSpace, " "}});
    }
    at_start = at_start && kind(id) == Kind::kControl;
    result.tokens.push_back({id, begin, static_cast<uint32_t>(result.text.size())});
  }
  return result;
}

}  // namespace tercuman
