#include "engine/tokenizer/byte_level.h"

#include <unicode/uchar.h>

#include <array>
#include <queue>
#include <unordered_map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/utf8.h"

namespace tercuman {
namespace {

enum class Class { kLetter, kNumber, kSpace, kOther };

// The class of the character at `place`, which moves past it.
Class Next(std::string_view text, size_t& place) {
  const UChar32 character = utf8::Read(text, place);
  if (u_isUWhiteSpace(character)) return Class::kSpace;
  if ((U_GET_GC_MASK(character) & U_GC_L_MASK) != 0) return Class::kLetter;
  return (U_GET_GC_MASK(character) & U_GC_N_MASK) != 0 ? Class::kNumber : Class::kOther;
}

// The size of the first word: the end of an English contraction, or a run of one class with the
// space before it. A run of spaces leaves its last one to whatever follows.
size_t FirstWord(std::string_view text) {
  for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
    if (text.starts_with(ending)) return ending.size();
  }
  size_t last = text[0] == ' ' && text.size() > 1 ? 1 : 0;
  size_t end = last;
  const Class run = Next(text, end);
  for (size_t next = end; end < text.size() && Next(text, next) == run;) {
    last = std::exchange(end, next);
  }
  return run == Class::kSpace && end < text.size() && last > 0 ? last : end;
}

class ByteLevelTokenizer final : public Tokenizer {
 public:
  ByteLevelTokenizer(std::shared_ptr<const Vocabulary> vocabulary, bool space_first)
      : vocabulary_(std::move(vocabulary)), space_first_(space_first) {
    for (int byte = 0; byte < 256; ++byte) byte_ids_[byte] = vocabulary_->Find(SpellByte(byte));
  }

  bool Add(const Merge& merge) {
    const int32_t left = vocabulary_->Find(merge.left);
    const int32_t right = vocabulary_->Find(merge.right);
    const int32_t joined = vocabulary_->Find(absl::StrCat(merge.left, merge.right));
    rules_.insert({Key(left, right), {static_cast<uint32_t>(rules_.size()), joined}});
    const int32_t unknown = vocabulary_->unknown_token();
    return left != unknown && right != unknown && joined != unknown;
  }

  std::vector<Token> Encode(std::string_view text, Side /*side*/) const override {
    const uint32_t added = space_first_ && !text.empty() && text[0] != ' ' ? 1 : 0;
    const std::string spaced = absl::StrCat(added > 0 ? " " : "", text);
    std::vector<Token> tokens;
    for (std::string_view rest = spaced; !rest.empty();) {
      const size_t size = FirstWord(rest);
      AppendWord(rest.substr(0, size), rest.data() - spaced.data(), tokens);
      rest.remove_prefix(size);
    }
    // A character belongs to the token that has its last byte.
    uint32_t begin = 0;
    for (Token& token : tokens) {
      uint32_t end = token.end - added;
      while (end > begin && end < text.size() && utf8::IsTrail(text[end])) --end;
      token = {token.id, std::exchange(begin, end), end};
    }
    return tokens;
  }

  DecodedText Decode(std::span<const int32_t> ids, Side /*side*/) const override {
    return vocabulary_->Decode(ids);
  }

  int32_t unknown_token(Side /*side*/) const override { return vocabulary_->unknown_token(); }

 private:
  struct Rule {
    uint32_t rank;
    int32_t joined;
  };

  static uint64_t Key(uint32_t left, uint32_t right) { return uint64_t{left} << 32 | right; }

  // Applies the earliest merge, at its leftmost place, until none applies.
  void AppendWord(std::string_view word, uint32_t offset, std::vector<Token>& tokens) const {
    // Each is kept at the place of its first byte. One that was merged away ends past the word.
    struct Part {
      int32_t id;
      uint32_t previous;
      uint32_t end;
    };
    const auto size = static_cast<uint32_t>(word.size());
    std::vector<Part> parts(size);
    for (uint32_t i = 0; i < size; ++i) {
      parts[i] = {byte_ids_[static_cast<uint8_t>(word[i])], i - 1, i + 1};
    }
    const auto rule_at = [&](uint32_t place) -> const Rule* {
      if (place >= size || parts[place].end >= size) return nullptr;
      const auto found = rules_.find(Key(parts[place].id, parts[parts[place].end].id));
      return found == rules_.end() ? nullptr : &found->second;
    };
    using Offer = std::pair<uint32_t, uint32_t>;  // A rank and a place.
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    const auto offer = [&](uint32_t place) {
      if (const Rule* rule = rule_at(place)) offers.emplace(rule->rank, place);
    };

    for (uint32_t i = 0; i < size; ++i) offer(i);
    while (!offers.empty()) {
      const auto [rank, place] = offers.top();
      offers.pop();
      const Rule* rule = rule_at(place);
      if (rule == nullptr || rule->rank != rank) continue;
      Part& part = parts[place];
      part = {rule->joined, part.previous, std::exchange(parts[part.end].end, size + 1)};
      if (part.end < size) parts[part.end].previous = place;
      offer(part.previous);
      offer(place);
    }
    for (uint32_t i = 0; i < size; i = parts[i].end) {
      tokens.push_back({parts[i].id, offset + i, offset + parts[i].end});
    }
  }

  std::shared_ptr<const Vocabulary> vocabulary_;
  bool space_first_;
  std::array<int32_t, 256> byte_ids_{};
  std::unordered_map<uint64_t, Rule> rules_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Tokenizer>> MakeByteLevelTokenizer(
    std::shared_ptr<const Vocabulary> vocabulary, std::span<const Merge> merges, bool space_first) {
  auto tokenizer = std::make_shared<ByteLevelTokenizer>(std::move(vocabulary), space_first);
  for (size_t i = 0; i < merges.size(); ++i) {
    if (!tokenizer->Add(merges[i])) {
      return absl::InvalidArgumentError(
          absl::StrCat("merge ", i + 1, " has a piece that is not in the vocabulary"));
    }
  }
  return tokenizer;
}

}  // namespace tercuman
