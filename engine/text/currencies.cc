#include "engine/text/currencies.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace tercuman::text {
namespace {

// The words of "47 Mio. US-Dollar" and "47 millions de livres sterling", in the known languages.
constexpr std::string_view kScales =
    " - . million millionen millions mio milliarde milliarden milliard milliards mrd milioane"
    " miliarde mil mld de ";
constexpr std::string_view kJoiners = " - us de ";
constexpr std::string_view kDollarsAndEuros =
    " $ € £ dollar dollars dolari euro euros d'euros d’euros eur usd gbp ";
constexpr std::string_view kPounds = " pfund livre livres lire ";  // These mean other things too.
constexpr std::string_view kQualifiers = " sterling sterline américains americani ";

bool IsOneOf(std::string_view list, const Word& word) {
  return !word.fixed && IsListed(list, absl::AsciiStrToLower(word.text));
}

// Where the run of listed words that ends at `end` begins.
size_t SkipBack(const Draft& draft, size_t end, std::string_view list) {
  while (end > 0 && IsOneOf(list, draft[end - 1])) --end;
  return end;
}

// Only in Latin script can we see that a text names no currency.
bool MayNameMoney(std::string_view text) {
  constexpr std::string_view kStems[] = {"dol",  "dól",   "eur", "avro", "usd",
                                         "buck", "pound", "gbp", "cent"};
  const std::string lower = ToLower(text, "");
  return HasAny(lower, [](char32_t c) { return IsCurrency(c) || (IsLetter(c) && c > 0x24F); }) ||
         std::ranges::any_of(kStems, [&](auto stem) { return absl::StrContains(lower, stem); });
}

bool IsAmount(const Sentence& sentence, const Word& word) {
  const Span* span = SpanOf(sentence, word);
  return span != nullptr && span->kind == Span::Kind::kAmount;
}

// As in "$5 USD" and "$5 million dollars".
bool IsNamedInSource(const Sentence& sentence, const Word& amount) {
  const std::string_view rest = std::string_view(sentence.text).substr(amount.links[0].source.end);
  const std::vector<Range> words = SplitWords(rest);
  return std::ranges::any_of(words | std::views::take(2), [&](Range word) {
    return IsListed(" dollar dollars euro euros pounds usd eur gbp ", ToLower(word.In(rest), ""));
  });
}

// The words around `at` that name a currency which is not the source's to name. They may be none.
Range AddedCurrencyAt(const Sentence& sentence, const Draft& draft, size_t at) {
  const bool is_pound = IsOneOf(kPounds, draft[at]);
  if (!is_pound && !IsOneOf(kDollarsAndEuros, draft[at])) return {};
  const bool has_next = at + 1 < draft.size();
  if (has_next && IsCurrency(CharAt(draft[at].text, 0)) && IsAmount(sentence, draft[at + 1])) {
    return {at - (at > 0 && draft[at].space.empty() && draft[at - 1].text == "US" ? 1 : 0), at + 1};
  }
  const Range name = {SkipBack(draft, at, kJoiners),
                      at + (has_next && IsOneOf(kQualifiers, draft[at + 1]) ? 2 : 1)};
  const size_t number_end = SkipBack(draft, name.begin, kScales);
  if (number_end == 0) return {};
  const Word& number = draft[number_end - 1];
  if (IsAmount(sentence, number)) return IsNamedInSource(sentence, number) ? Range{} : name;
  const bool is_bare = number.is_object() || IsDigit(CharAt(number.text, 0));
  return is_bare && !is_pound && !MayNameMoney(sentence.text) ? name : Range{};
}

}  // namespace

bool KnowsCurrencyNames(std::string_view language) {
  return IsListed(" de fr ro ", BaseLanguage(language));
}

void DropAddedCurrencies(const Sentence& sentence, Draft& draft) {
  for (size_t at = draft.size(); at-- > 0;) {
    Range run = AddedCurrencyAt(sentence, draft, at);
    if (run.empty()) continue;
    // The stop of "Mio." then ends the sentence too.
    if (run.begin > 0 && draft[run.begin - 1].text == "." && run.end < draft.size() &&
        draft[run.end].text == ".") {
      ++run.end;
    }
    ReplaceWords(draft, run, {});
    at = run.begin;
  }
}

}  // namespace tercuman::text
