#include "client/files/message.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "engine/text/tags.h"
#include "engine/text/unicode.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using enum Token::Kind;

// The placeholder that the message's plural depends on, if one is likelier than all the others.
std::optional<size_t> FindCount(const Phrase& phrase) {
  if (std::ranges::count(phrase, kPlaceholder, &Token::kind) == 1) {
    // Many programs format the number first, and pass it as "%s".
    const auto bare = std::ranges::find(phrase, true, &Token::bare);
    if (bare != phrase.end()) return bare - phrase.begin();
  }
  std::optional<size_t> found;
  int best = 1;
  for (size_t i = 0; i < phrase.size(); ++i) {
    if (!phrase[i].counts) continue;
    const int rank =
        HasTicket(phrase[i].text) || absl::StrContainsIgnoreCase(phrase[i].text, "count") ? 3 : 2;
    if (rank == best) found.reset();
    if (rank > best) found = i;
    best = std::max(best, rank);
  }
  return found;
}

// Nothing unless there is exactly one.
std::optional<size_t> FindPlaceholderBefore(const Phrase& phrase, std::string_view words) {
  std::optional<size_t> found;
  for (size_t i = 1; i < phrase.size() && !words.empty(); ++i) {
    if (phrase[i - 1].kind != kPlaceholder || !phrase[i].text.starts_with(words)) continue;
    if (found) return std::nullopt;
    found = i - 1;
  }
  return found;
}

// The one or two words after a nameless placeholder of `form`, the last of which has another ending
// in `other`: " new files" of "%s sent %s new files". Empty unless there is exactly one such place.
std::string CountedWords(std::string_view form, std::string_view other) {
  static const RE2 nameless(R"((?:%(?:\d+\$)?[sd@]|%L?\d|\{\d*\})((?: \pL+){1,2}))");
  constexpr size_t kStemBytes = 3;
  const auto is_inflected = [&](std::string_view words) {
    const size_t stem_end = words.rfind(' ') + 1 + kStemBytes;
    const size_t same = other.find(words);
    const bool is_shared =
        same != other.npos && !text::IsLetter(text::CharAt(other, same + words.size()));
    return !is_shared && stem_end <= words.size() &&
           absl::StrContains(other, words.substr(0, stem_end));
  };
  constexpr size_t kLongestForm = 1000;  // Each placeholder costs a search.
  std::vector<std::string_view> found;
  std::string_view words;
  for (form = form.substr(0, kLongestForm); RE2::FindAndConsume(&form, nameless, &words);) {
    const std::string_view first = words.substr(0, words.find(' ', 1));
    if (is_inflected(first)) words = first;
    if (is_inflected(words)) found.push_back(words);
  }
  return found.size() == 1 ? std::string(found[0]) : "";
}

// Puts `count` in the place of `number`, if that is in the phrase exactly once.
bool PutBack(Phrase& phrase, std::string_view number, const Token& count) {
  static const RE2 digits(R"((\d+(?:[.,:]\d+)*))");
  Phrase result;
  int times = 0;
  for (const Token& token : phrase) {
    if (token.kind != kText) {
      result.push_back(token);
      continue;
    }
    std::string_view rest = token.text, found;
    auto copied = rest.begin();
    while (RE2::FindAndConsume(&rest, digits, &found)) {
      if (found != number) continue;
      AppendText(result, {copied, found.begin()});
      result.push_back(count);
      copied = rest.begin();
      ++times;
    }
    AppendText(result, {copied, rest.end()});
  }
  phrase = std::move(result);
  return times == 1;
}

Phrase OrderedOf(Phrase phrase) {
  std::erase_if(phrase, [](const Token& token) { return !token.ordered; });
  return phrase;
}

// The model may spell the number out, so the message is also asked for as it is.
PhraseAnswer AskWithNumber(Desk& desk, const Phrase& source, const std::optional<Sample>& sample) {
  PhraseAnswer plain = AskPhrase(desk, source);
  if (!sample) return plain;
  std::optional<size_t> count = FindCount(source);
  if (!count) count = FindPlaceholderBefore(source, sample->counted);
  if (!count) return plain;
  const std::string digits = absl::StrCat(sample->number);
  Phrase numbered = source;
  numbered[*count] = {kText, digits};
  PhraseAnswer answer = AskPhrase(desk, numbered);
  const bool is_sound = answer.warnings.size() <= plain.warnings.size() &&
                        PutBack(answer.phrase, digits, source[*count]) &&
                        OrderedOf(answer.phrase) == OrderedOf(source);
  return is_sound ? answer : plain;
}

struct Accelerator {
  char sign = 0;
  char key = 0;
};

// Only of a short label that begins with a capital, and not of "AT&T", "&amp;" or "MAX_SIZE".
Accelerator TakeAccelerator(std::string& message) {
  static const RE2 label(R"(([_&])[A-Z][^_&;]*|[A-Z](?:[^_&]*[a-z -])?([_&])[a-z][^_&;]*|)"
                         R"([A-Z][^_&]*[ -]([_&])[A-Z][^_&;]*)");
  constexpr size_t kLongestLabel = 48;
  if (message.size() > kLongestLabel || !RE2::FullMatch(message, label)) return {};
  const size_t at = message.find_first_of("_&");
  const bool in_word = at > 0 && message[at - 1] != ' ';
  const size_t word = message.rfind(' ', at) + 1;  // npos gives 0.
  // "Enter user_id" names a variable.
  if (message[at] == '_' && in_word && !absl::ascii_isupper(message[word])) return {};
  const Accelerator accelerator = {message[at], message[at + 1]};
  message.erase(at, 1);
  return accelerator;
}

// On the same key if the translation has it, and otherwise on its first letter.
void PutAccelerator(Phrase& phrase, Accelerator accelerator) {
  for (const bool any : {false, true}) {
    for (Token& token : phrase) {
      for (size_t at = 0; token.kind == kText && at < token.text.size();
           at = text::NextChar(token.text, at)) {
        if (any ? text::IsLetter(text::CharAt(token.text, at))
                : absl::ascii_tolower(token.text[at]) == absl::ascii_tolower(accelerator.key)) {
          token.text.insert(at, 1, accelerator.sign);
          return;
        }
      }
    }
  }
}

// Such as "MMM d, yyyy". A program may refuse one in which the model has changed a letter.
bool IsDatePattern(std::string_view message) {
  static const RE2 fields(
      R"((?:(?:y+|Y+|M+|L+|dd?|DD?|E+|hh?|HH?|mm|ss|[aAzZ])(?:[ ,./:-]+|$)){2,})");
  static const RE2 telling("yy|YY|MM|:mm");
  return RE2::FullMatch(message, fields) && RE2::PartialMatch(message, telling);
}

// A tag with its alt and title translated.
std::string TranslateTag(Desk& desk, std::string_view source, Dialect dialect) {
  const std::optional<text::Tag> tag = text::TagReader(source, Format::kHtml).At(0);
  if (!tag || tag->opaque) return std::string(source);
  dialect.accelerators = false;
  std::string written;
  size_t copied = 0;
  for (const auto& [value, quote] : tag->labels) {
    if (quote != '"' && quote != '\'') continue;  // More words would become attributes.
    absl::StrAppend(&written, text::Range{copied, value.begin}.In(source),
                    absl::StrReplaceAll(TranslateSimple(desk, value.In(source), dialect, {}),
                                        {{{&quote, 1}, quote == '"' ? "&quot;" : "&#39;"}}));
    copied = value.end;
  }
  return written.append(source.substr(copied));
}

// It asks in the order of `source`, because what is asked may not depend on an answer.
void TranslateLabels(Desk& desk, const Phrase& source, Dialect dialect, Phrase& translation) {
  std::map<std::string_view, std::string> tags;
  for (const Token& token : source) {
    if (token.kind == kText || !token.text.starts_with('<') || HasTicket(token.text)) continue;
    tags.emplace(token.text, TranslateTag(desk, token.text, dialect));
  }
  for (Token& token : translation) {
    const auto found = tags.find(token.text);
    if (token.kind != kText && found != tags.end()) token.text = found->second;
  }
}

bool ShowsCount(std::string_view message) {
  return FindCount(ParseMessage(message, {})) || absl::StrContains(message, '#');
}

size_t CountPlaceholders(std::string_view message) {
  return std::ranges::count(ParseMessage(message, {}), kPlaceholder, &Token::kind);
}

}  // namespace

std::string TranslateSimple(Desk& desk, std::string_view message, Dialect dialect,
                            const std::optional<Sample>& sample) {
  std::string label(message);
  if (IsDatePattern(message)) return label;
  const Accelerator accelerator = dialect.accelerators ? TakeAccelerator(label) : Accelerator();
  const Phrase source = ParseMessage(label, dialect);
  PhraseAnswer answer = AskWithNumber(desk, source, sample);
  desk.Accept(answer);
  Phrase& phrase = answer.phrase;
  TranslateLabels(desk, source, dialect, phrase);
  if (phrase == source) return std::string(message);

  if (accelerator.sign != 0) PutAccelerator(phrase, accelerator);
  const bool quotes_a_code =
      std::ranges::any_of(source.begin(), source.end() - 1,
                          [](const Token& token) { return token.text.ends_with('\''); });
  for (size_t i = 0; i < phrase.size(); ++i) {
    std::string& text = phrase[i].text;
    if (phrase[i].kind != kText) continue;
    if (dialect.printf) absl::StrReplaceAll({{"%", "%%"}}, &text);
    if (dialect.java) absl::StrReplaceAll({{"'", "''"}}, &text);
    // In ICU's syntax, the apostrophe of "d'{name}" would make text of the placeholder.
    const bool is_the_sources =
        i + 1 < phrase.size() ? quotes_a_code : absl::StrContains(message, '\'');
    if (dialect.icu && text.ends_with('\'') && !is_the_sources) {
      text.replace(text.size() - 1, 1, "’");
    }
  }
  return Join(phrase);
}

MessageTranslator::MessageTranslator(std::string_view from, std::string_view to)
    : source_{FormsOfLanguage(from), FormsOfLanguage(from, /*ordinal=*/true)},
      target_{FormsOfLanguage(to), FormsOfLanguage(to, /*ordinal=*/true)} {}

std::string MessageTranslator::Translate(Desk& desk, std::string_view message, Dialect dialect,
                                         const std::optional<Sample>& sample) const {
  return dialect.icu ? TranslateIcu(desk, *this, message, dialect, sample)
                     : TranslateSimple(desk, message, dialect, sample);
}

MessageTranslator::Choice MessageTranslator::Choose(const PluralForm& form,
                                                    const SourceForms& source, bool ordinal) const {
  const auto general = source.contains("other") ? source.find("other") : source.begin();
  const std::vector<int>& numbers = form.numbers;
  if (numbers.empty()) return {general->first};

  // A form that takes all that is left is best shown by a number that no language treats apart.
  constexpr int kOrdinary = 5;
  const auto ordinary = std::ranges::find(numbers, kOrdinary);
  int number = ordinary != numbers.end() ? kOrdinary : numbers[0];
  auto chosen = source.end();
  for (const PluralForm& own : source_[ordinal]) {
    if (std::ranges::find(own.numbers, number) != own.numbers.end()) chosen = source.find(own.name);
  }
  // "One file" will not do for a form that 21 or 0 takes too.
  const bool hides_count = chosen != source.end() && numbers.size() > 1 &&
                           ((!ShowsCount(chosen->second) && ShowsCount(general->second)) ||
                            CountPlaceholders(chosen->second) < CountPlaceholders(general->second));
  if (chosen == source.end() || hides_count) {
    chosen = general;
    if (number == 1 && numbers.size() > 2) number = numbers[1];
  }
  const auto other = chosen == general ? source.find("one") : general;
  return {chosen->first,
          Sample{number, other == source.end() ? "" : CountedWords(chosen->second, other->second)}};
}

}  // namespace tercuman::client::files
