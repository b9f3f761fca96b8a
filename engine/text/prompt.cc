#include "engine/text/prompt.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/text/currencies.h"

namespace tercuman::text {
namespace {

using Role = PromptWord::Role;

// Hands out stand-ins that are not in the text.
class StandIns {
 public:
  explicit StandIns(const Sentence& sentence) : taken_(sentence.text) {
    for (const Span& span : sentence.spans) {
      if (span.kind != Span::Kind::kCount) absl::StrAppend(&taken_, " ", span.replacement);
    }
    absl::AsciiStrToLower(&taken_);
  }

  std::string Label() {
    while (!IsFree(absl::StrCat("X", label_))) ++label_;
    return absl::StrCat("X", label_++);
  }

  // A number keeps the grammar right around a count. These are too large to be spelt out, or to be
  // an hour or a day, and take the general plural in most languages.
  std::string Number(const std::string& known = "") {
    if (!known.empty() && IsFree(known)) {
      absl::StrAppend(&taken_, " ", known);
      return known;
    }
    static constexpr std::string_view kNumbers[] = {"47", "38", "56", "69", "75", "87", "96", "58"};
    return Next(kNumbers, number_);
  }

  std::string Name() {
    static constexpr std::string_view kNames[] = {"Tarvin", "Belmor", "Kovan",  "Dorlan",
                                                  "Salvik", "Norbel", "Ralton", "Pelman"};
    return Next(kNames, name_);
  }

 private:
  bool IsFree(std::string_view word) const {
    return !absl::StrContains(taken_, absl::AsciiStrToLower(word));
  }

  template <size_t kSize>
  std::string Next(const std::string_view (&choices)[kSize], size_t& next) {
    while (next < kSize && !IsFree(choices[next])) ++next;
    return next < kSize ? std::string(choices[next++]) : Label();
  }

  std::string taken_;
  int label_ = 1;
  size_t number_ = 0;
  size_t name_ = 0;
};

// Models translate capitals badly. An acronym or two among other words is not shouting.
void FindShouting(std::string_view text, Prompt& prompt) {
  constexpr size_t kFewestWords = 3;
  constexpr size_t kShortestLongWord = 4;
  prompt.all_shouted = false;
  for (size_t begin = 0; begin < prompt.words.size(); ++begin) {
    std::vector<PromptWord*> run;
    bool has_long_word = false;
    size_t end = begin;
    for (; end < prompt.words.size(); ++end) {
      const std::string_view word = prompt.words[end].source.In(text);
      if (HasAny(word, [](char32_t c) { return IsLetter(c) && !IsUpper(c) && c != U'ß'; })) break;
      if (!HasLetter(word) || HasAny(word, IsDigit)) continue;
      run.push_back(&prompt.words[end]);
      has_long_word |= word.size() >= kShortestLongWord;
    }
    const bool whole = begin == 0 && end == prompt.words.size();
    if (run.size() >= kFewestWords ? whole || has_long_word : whole && has_long_word) {
      for (PromptWord* word : run) word->shouted = true;
      prompt.all_shouted = whole;
    }
    begin = end;
  }
}

std::string Quieten(std::string_view word, bool is_first, std::string_view language) {
  const bool is_pronoun =
      BaseLanguage(language) == "en" && word[0] == 'I' && !IsLetter(CharAt(word, 1));
  const size_t kept = is_first || is_pronoun ? NextChar(word, 0) : 0;
  return absl::StrCat(word.substr(0, kept), ToLower(word.substr(kept), language));
}

}  // namespace

Prompt MakePrompt(const Sentence& sentence, Range range, Languages languages,
                  const Disguise& disguise) {
  Prompt prompt;
  const std::vector<Range> words = SplitWords(range.In(sentence.text));
  prompt.words.reserve(words.size());
  auto span = std::ranges::lower_bound(sentence.spans, range.begin, {}, &Span::offset);
  for (const Range word : words) {
    PromptWord& added = prompt.words.emplace_back(PromptWord{word.Shifted(range.begin)});
    if (span == sentence.spans.end() || span->offset != added.source.begin) continue;
    added.span = &*span++;
    added.role = added.span->readable && !disguise.names ? Role::kTerm : Role::kStandIn;
  }
  for (const size_t index : disguise.held_numbers) prompt.words[index].role = Role::kNumber;
  FindShouting(sentence.text, prompt);

  if (disguise.framed) prompt.frame = HasAny(sentence.text, IsDoubleQuote) ? "()" : "\"\"";
  prompt.text = prompt.frame.substr(0, 1);

  StandIns stand_ins(sentence);
  const PromptWord* last = nullptr;
  for (PromptWord& word : prompt.words) {
    std::string shown;
    std::string_view sign;
    if (word.role == Role::kPlain) {
      const std::string_view text = word.source.In(sentence.text);
      shown = word.shouted ? Quieten(text, last == nullptr, languages.source) : text;
    } else if (word.role == Role::kTerm) {
      shown = word.span->replacement;
    } else if (word.role == Role::kNumber || word.span->kind == Span::Kind::kCount) {
      const std::string value = word.span != nullptr ? word.span->replacement : "";
      shown = disguise.names ? stand_ins.Label() : stand_ins.Number(value);
    } else if (word.span->kind == Span::Kind::kAmount && !disguise.names &&
               KnowsCurrencyNames(languages.target)) {
      // A model builds a better sentence around "$47" than around "X1".
      sign = word.span->replacement;
      shown = stand_ins.Number();
    } else {
      shown = disguise.names ? stand_ins.Name() : stand_ins.Label();
    }
    const bool would_join =
        IsWordChar(CharBefore(prompt.text, prompt.text.size())) && IsWordChar(CharAt(shown, 0));
    if (last != nullptr && (last->source.end < word.source.begin || would_join)) prompt.text += ' ';
    prompt.text += sign;
    word.shown = Range{0, shown.size()}.Shifted(prompt.text.size());
    prompt.text += shown;
    last = &word;
  }
  if (disguise.framed) prompt.text += prompt.frame.back();
  return prompt;
}

}  // namespace tercuman::text
