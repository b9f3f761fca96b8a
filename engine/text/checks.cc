#include "engine/text/checks.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "engine/text/lexicon.h"

namespace tercuman::text {
namespace {

using Words = std::vector<std::string_view>;

bool IsContent(std::string_view word) {
  const char32_t first = CharAt(word, 0);
  return IsLetter(first) || IsDigit(first);
}

Words ContentOf(const Prompt& prompt) {
  Words words;
  words.reserve(prompt.words.size());
  for (const PromptWord& word : prompt.words) {
    if (IsContent(prompt.Shown(word))) words.push_back(prompt.Shown(word));
  }
  return words;
}

Words ContentOf(const Draft& draft) {
  Words words;
  words.reserve(draft.size());
  for (const Word& word : draft) {
    if (IsContent(word.text)) words.push_back(word.text);
  }
  return words;
}

// No name, and no symbol like the "x" of "L x W".
bool IsOrdinary(const Prompt& prompt, const PromptWord& word) {
  const std::string_view shown = prompt.Shown(word);
  const char32_t first = CharAt(shown, 0);
  return word.role == PromptWord::Role::kPlain && IsLetter(first) && !IsUpper(first) &&
         shown.size() > 1;
}

bool Has(const Draft& draft, std::string_view word) {
  return std::ranges::find(draft, word, &Word::text) != draft.end();
}

ptrdiff_t CountCommon(const Words& words, std::string_view language) {
  return std::ranges::count_if(words,
                               [&](std::string_view word) { return IsCommonWord(word, language); });
}

// Several ordinary words in a row are in the draft, and one at least is like "the".
bool CopiesAClause(const Prompt& prompt, const Draft& draft, std::string_view language) {
  constexpr size_t kShortestClause = 5;
  Words run;
  for (const PromptWord& word : prompt.words) {
    const std::string_view shown = prompt.Shown(word);
    if (!IsContent(shown) || !Has(draft, shown)) {
      run.clear();
    } else if (IsOrdinary(prompt, word)) {
      run.push_back(shown);
      if (run.size() >= kShortestClause && CountCommon(run, language) > 0) return true;
    }
  }
  return false;
}

// In Latin letters or their like: a Chinese character or a Korean syllable says about three.
size_t Length(std::string_view text) {
  size_t length = 0;
  for (size_t at = 0; at < text.size(); at = NextChar(text, at)) {
    const char32_t c = CharAt(text, at);
    length += c >= 0x3040 && c <= 0xD7A3 ? (c < 0x3100 ? 2 : 3) : 1;
  }
  return length;
}

size_t Length(const Draft& draft) {
  size_t length = 0;
  for (const Word& word : draft) length += Length(word.text) + (word.space.empty() ? 0 : 1);
  return length;
}

// The most times that a phrase of `fewest_words` or more comes in a row.
size_t MostRepeats(const Words& words, size_t fewest_words = 1) {
  constexpr size_t kLongestPhrase = 16;
  size_t most = 1;
  for (size_t period = fewest_words; period <= kLongestPhrase; ++period) {
    size_t run = 0;
    for (size_t at = period; at < words.size(); ++at) {
      const bool same = words[at].size() == words[at - period].size() &&
                        absl::EqualsIgnoreCase(words[at], words[at - period]);
      run = same ? run + 1 : 0;
      if (run >= most * period) most = 1 + run / period;
    }
  }
  return most;
}

}  // namespace

bool Loops(const Prompt& prompt, const Draft& draft) {
  if (Length(draft) > 3 * Length(prompt.text) + 30) return true;
  const size_t repeats = MostRepeats(ContentOf(draft));
  return repeats >= 3 && repeats > MostRepeats(ContentOf(prompt)) + 1;
}

bool Stutters(const Prompt& prompt, const Draft& draft) {
  const Words words = ContentOf(draft);
  const size_t fewest_words = words.size() == 2 ? 1 : 2;
  return MostRepeats(words, fewest_words) > 1 && MostRepeats(ContentOf(prompt)) == 1;
}

bool IsUntranslated(const Prompt& prompt, const Draft& draft, Languages languages) {
  if (BaseLanguage(languages.source) == BaseLanguage(languages.target)) return false;
  Words words;
  for (const PromptWord& word : prompt.words) {
    if (IsOrdinary(prompt, word)) words.push_back(prompt.Shown(word));
  }
  const auto copied = std::ranges::count_if(words, [&](auto word) { return Has(draft, word); });
  if (5 * copied < 4 * std::ssize(words)) {
    // A text that quotes the target language is rightly copied in part.
    const auto is_quoted = [&](std::string_view word) {
      return IsCommonWord(word, languages.target) && !IsCommonWord(word, languages.source);
    };
    return CopiesAClause(prompt, draft, languages.source) && std::ranges::none_of(words, is_quoted);
  }
  // Two words may be a loan phrase, unless one is like "the". A text may be in the target language
  // already, or be "ha ha ha", which is the same in many.
  const ptrdiff_t common = CountCommon(words, languages.source);
  const bool is_enough = words.size() == 2
                             ? common == 1 && words[0].size() > 2 && words[1].size() > 2
                             : words.size() > 2;
  return is_enough && common >= CountCommon(words, languages.target) &&
         MostRepeats(ContentOf(prompt)) < 3;
}

bool IsInvented(const Reading& reading) {
  // With T5, translations are above 0.5 and inventions below 0.25.
  constexpr float kLeastGrounding = 0.3F;
  return reading.grounding < kLeastGrounding;
}

bool DropsAClause(const Prompt& prompt, const Reading& reading) {
  constexpr size_t kShortestJudged = 30;
  constexpr float kFarTooShort = 0.55F;
  constexpr float kLongEnough = 1.05F;
  constexpr float kAttended = 0.35F;  // The coverage at which a word counts neither way.
  constexpr float kUnattendedClause = 1.1F;

  const size_t length = Length(prompt.text);
  if (length < kShortestJudged) return false;
  const float ratio = static_cast<float>(Length(reading.draft)) / length;
  if (ratio < kFarTooShort) return true;
  if (ratio >= kLongEnough) return false;
  float lack = 0;  // Of the worst run that ends here.
  for (size_t at = 0; at < reading.coverage.size(); ++at) {
    if (!IsContent(prompt.Shown(prompt.words[at]))) continue;
    lack = std::max(0.0F, lack + kAttended - reading.coverage[at]);
    if (lack > kUnattendedClause) return true;
  }
  return false;
}

bool PadsAName(const Prompt& prompt, const Draft& draft) {
  constexpr size_t kLongestName = 4;
  if (prompt.words.size() > kLongestName || ContentOf(draft).size() <= prompt.words.size())
    return false;
  return std::ranges::all_of(prompt.words, [&](const PromptWord& word) {
    const std::string_view shown = prompt.Shown(word);
    return IsUpper(CharAt(shown, 0)) && Has(draft, shown);
  });
}

}  // namespace tercuman::text
