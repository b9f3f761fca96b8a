#include "engine/text/sentences.h"

#include <unicode/brkiter.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "engine/text/lexicon.h"
#include "engine/text/unicode.h"

namespace tercuman::text {
namespace {

// No rule looks further than this from a full stop, which keeps time linear.
constexpr size_t kReach = 48;

bool IsStop(char32_t c) { return c == '.' || c == '!' || c == '?' || c == U'…'; }
bool IsCloser(char32_t c) { return IsQuote(c) || u_charType(c) == U_END_PUNCTUATION; }
bool IsBullet(char32_t c) { return c == U'•' || c == U'⁃' || c == U'◦' || c == U'‣' || c == U'▪'; }
bool IsInvisible(char32_t c) { return u_charType(c) == U_FORMAT_CHAR; }

// "2." or "b)" or "• 9.", with the white space after it.
struct ListMarker {
  size_t size = 0;
  int ordinal = 0;  // 0 for a bare bullet.
  bool lettered = false;
  std::string_view punctuation;
};

ListMarker ReadListMarker(std::string_view text) {
  text = text.substr(0, kReach);
  ListMarker marker;
  if (IsBullet(CharAt(text, 0))) marker.size = SkipWhile(text, NextChar(text, 0), IsSpace);
  const size_t begin = marker.size;
  size_t end = SkipWhile(text, begin, IsDigit);
  int ordinal = 0;
  const bool lettered = end == begin && CharAt(text, end) >= 'a' && CharAt(text, end) <= 'z';
  if (lettered) {
    ordinal = text[end++] - 'a' + 1;
  } else if (end - begin > 2 || !absl::SimpleAtoi(Range{begin, end}.In(text), &ordinal)) {
    return marker;
  }
  const size_t label_end = end;
  if (CharAt(text, end) == '.') ++end;
  if (CharAt(text, end) == ')') ++end;
  if (end == label_end || !IsSpace(CharAt(text, end))) return marker;
  return {SkipWhile(text, end, IsSpace), ordinal, lettered, Range{label_end, end}.In(text)};
}

std::vector<size_t> IcuBreaks(std::string_view line, std::string_view language) {
  const auto create = [](const char* locale) {
    UErrorCode status = U_ZERO_ERROR;
    return std::unique_ptr<icu::BreakIterator>(
        icu::BreakIterator::createSentenceInstance(locale, status));
  };
  // ICU's rules differ only for Greek, whose question mark is a semicolon.
  thread_local const std::unique_ptr<icu::BreakIterator> iterators[] = {create(""), create("el")};
  icu::BreakIterator& iterator = *iterators[BaseLanguage(language) == "el" ? 1 : 0];

  UErrorCode status = U_ZERO_ERROR;
  UText utf8 = UTEXT_INITIALIZER;
  utext_openUTF8(&utf8, line.data(), static_cast<int64_t>(line.size()), &status);
  iterator.setText(&utf8, status);
  std::vector<size_t> breaks;
  for (int32_t at = iterator.next(); at != icu::BreakIterator::DONE; at = iterator.next()) {
    breaks.push_back(at);
  }
  utext_close(&utf8);
  return breaks;
}

// Splits one line. ICU's breaks stand, except at the stops of Latin script, where ours decide.
class LineSplitter {
 public:
  LineSplitter(std::string_view line, std::string_view language)
      : line_(line), language_(language), lexicon_(LexiconFor(language)) {}

  std::vector<Range> Split() {
    const std::vector<size_t> icu_breaks = IcuBreaks(line_, language_);
    auto icu_break = icu_breaks.begin();
    for (size_t at = Begin(0); at < line_.size();) {
      while (icu_break != icu_breaks.end() && *icu_break < at) ++icu_break;
      const bool icu_says = icu_break != icu_breaks.end() && *icu_break == at && at > decided_;
      if (at > body_ && (icu_says || BeginsNextItem(at) || FollowsHeadline(at))) {
        at = EndSentence(at);
      } else if (IsStop(CharAt(line_, at))) {
        at = PassStops(at);
      } else {
        at = NextChar(line_, at);
      }
    }
    EndSentence(line_.size());
    return std::move(sentences_);
  }

 private:
  // A run of stops, and what surrounds it.
  struct Stops {
    Range range;
    bool closed = false;  // Quotation marks or brackets follow it.
    bool spaced = false;  // Then white space does.
    std::string_view word_before;
    std::string_view word_after;  // Past any opening punctuation.
    char32_t next = 0;            // The first character after the white space.
  };

  size_t Begin(size_t at) {
    begin_ = SkipWhile(line_, at, IsSpace);
    const ListMarker marker = ReadListMarker(line_.substr(begin_));
    if (marker.size > 0) list_ = marker;
    body_ = begin_ + marker.size;
    return body_;
  }

  size_t EndSentence(size_t at) {
    const Range sentence = Trim(line_, {begin_, at});
    if (!sentence.empty()) sentences_.push_back(sentence);
    return Begin(at);
  }

  bool BeginsNextItem(size_t at) const {
    if (list_.size == 0 || line_[at - 1] != ' ') return false;
    const ListMarker marker = ReadListMarker(line_.substr(at));
    if (marker.size == 0) return false;
    if (IsBullet(CharAt(line_, at))) return true;
    if (lexicon_.dotted_ordinals && marker.punctuation == ".") return false;
    return marker.ordinal == list_.ordinal + 1 && marker.lettered == list_.lettered &&
           marker.punctuation == list_.punctuation;
  }

  // Text taken from a page runs its headlines into the first sentence, with no stop between.
  bool FollowsHeadline(size_t at) const {
    constexpr size_t kLongestHeadline = 120;
    constexpr size_t kShortestSentence = 24;
    if (lexicon_.after_headline.empty() || line_[at - 1] != ' ' || at - body_ > kLongestHeadline ||
        !IsUpper(CharAt(line_, at)) || !IsLower(CharAt(line_, NextChar(line_, at)))) {
      return false;
    }
    const std::string_view word = WordAfter(at);
    if (!IsListed(lexicon_.after_headline, ToLower(word, language_))) return false;

    // Or else the word begins a name or a label: "das Hotel Im Park", "wählen Sie Nach Datum".
    const std::string_view headline = Range{body_, at - 1}.In(line_);
    const char32_t last = CharBefore(line_, at - 1);
    const std::string_view sentence = line_.substr(at + word.size(), kReach);
    return (IsWordChar(last) || IsQuote(last)) && !IsStarter(WordBefore(at - 1)) &&
           !absl::StrContains(headline, " Sie ") && HasLowerCaseWord(headline) &&
           sentence.starts_with(' ') && HasLowerCaseWord(sentence) &&
           SkipWhile(sentence, 0, std::not_fn(IsStop)) >= kShortestSentence;
  }

  static bool HasLowerCaseWord(std::string_view text) {
    return std::ranges::any_of(SplitWords(text),
                               [&](Range word) { return IsLower(CharAt(text, word.begin)); });
  }

  // Returns the offset to go on from.
  size_t PassStops(size_t at) {
    Stops stops;
    size_t end = SkipWhile(line_, at, IsStop);
    while (line_.substr(end, 2) == " ." && !IsWordChar(CharAt(line_, end + 2))) {
      end = SkipWhile(line_, end + 1, IsStop);
    }
    stops.range = {at, end};
    end = SkipWhile(line_, end, [](char32_t c) { return IsCloser(c) || IsInvisible(c); });
    // French sets a space inside its quotation marks.
    if (const size_t after = SkipWhile(line_, end, IsSpace);
        CharAt(line_, after) == U'»' && !IsWordChar(CharAt(line_, NextChar(line_, after)))) {
      end = NextChar(line_, after);
    }
    stops.closed = HasAny(Range{stops.range.end, end}.In(line_), IsCloser);
    decided_ = SkipWhile(line_, end, IsSpace);
    if (decided_ == line_.size()) return decided_;
    stops.spaced = decided_ > end;
    stops.next = CharAt(line_, decided_);
    stops.word_before = WordBefore(at);
    stops.word_after = WordAfter(decided_);

    if (!EndsSentence(stops)) {
      // ICU would break after any brackets that open here.
      const size_t resume = decided_;
      decided_ = SkipWhile(line_, decided_, [](char32_t c) {
        return IsCloser(c) || u_charType(c) == U_START_PUNCTUATION;
      });
      decided_ = SkipWhile(line_, decided_, IsSpace);
      return resume;
    }
    // In "done. . . . Next", the ellipsis opens the next sentence.
    const bool ellipsis_follows =
        !stops.closed && !stops.word_before.empty() && stops.range.In(line_) == ". . . .";
    if (ellipsis_follows) {
      EndSentence(at + 1);
      return decided_;
    }
    return EndSentence(end);
  }

  std::string_view WordBefore(size_t end) const {
    const std::string_view near =
        Range{std::max(begin_, end - std::min(end, kReach)), end}.In(line_);
    const size_t last = SkipBackWhile(near, near.size(), IsInvisible);
    const size_t first = SkipBackWhile(
        near, last, [](char32_t c) { return IsWordChar(c) || c == '.' || c == U'°'; });
    return Range{first, last}.In(near);
  }

  std::string_view WordAfter(size_t begin) const {
    const std::string_view near = line_.substr(begin, kReach);
    begin = SkipWhile(near, 0, [](char32_t c) { return IsPunctuation(c) || IsSpace(c); });
    return Range{begin, SkipWhile(near, begin, IsWordChar)}.In(near);
  }

  bool IsStarter(std::string_view word) const {
    return IsListed(lexicon_.starters, ToLower(word, language_));
  }

  bool StartsInLowerCase() const { return IsLower(CharAt(line_, body_)); }

  bool EndsSentence(const Stops& stops) const {
    const std::string_view marks = stops.range.In(line_);
    const char32_t first = CharAt(stops.word_after, 0);
    if (stops.range.begin == body_ || IsStop(stops.next) ||
        u_getIntPropertyValue(stops.next, UCHAR_SENTENCE_BREAK) == U_SB_SCONTINUE) {
      // A dash that opens a line of dialogue is the one such mark that begins a sentence.
      return stops.range.begin != body_ && stops.spaced && IsUpper(first) &&
             u_charType(stops.next) == U_DASH_PUNCTUATION && IsPlainEnd(stops);
    }
    if (!stops.spaced) return EndsWithoutSpace(stops);
    const char32_t before = CharBefore(line_, stops.range.begin);
    if (before == '[' || before == '(') return false;  // "[...]", "(!)".

    if (marks.find_first_of("!?") != std::string_view::npos) {
      if (!IsLower(first)) return true;
      const bool is_name = marks == "!" && IsUpper(CharAt(stops.word_before, 0)) &&
                           stops.range.begin - stops.word_before.size() > body_;
      return !stops.closed && !is_name &&
             (marks != "!" || StartsInLowerCase() || IsStarter(stops.word_after));
    }
    if (marks != ".") {
      const bool has_full_stop = std::ranges::count(marks, '.') > 3;
      return IsUpper(first) && (has_full_stop || !IsSpace(before)) &&
             (has_full_stop || stops.word_after != "I");
    }
    if (stops.closed) return !IsLower(first);
    return EndsAtFullStop(stops);
  }

  bool IsPlainEnd(const Stops& stops) const {
    return stops.range.In(line_) != "." || EndsAtFullStop(stops);
  }

  // "It rained.Then it snowed", but not "Jane.Doe" or "System.In.Read".
  bool EndsWithoutSpace(const Stops& stops) const {
    if (IsUnspaced(stops.next)) {
      return line_[stops.range.begin] != '.' && IsUnspaced(CharBefore(line_, stops.range.begin));
    }
    // "Done!🎂 Next".
    if (stops.next == kObject && IsSpace(CharAt(line_, NextChar(line_, decided_)))) {
      return line_[stops.range.begin] != '.' || stops.word_before.size() > 3;
    }
    const size_t after = decided_ + stops.word_after.size();
    const char32_t before = CharBefore(line_, stops.range.begin);
    return stops.range.size() == 1 && (IsLower(before) || IsDigit(before)) &&
           (stops.word_before.size() > 3 || IsDigit(before)) && IsUpper(stops.next) &&
           IsLower(CharAt(stops.word_after, NextChar(stops.word_after, 0))) &&
           (CharAt(line_, after) == ' ' || line_.substr(after, 2) == ". ") &&
           IsStarter(stops.word_after);
  }

  bool EndsAtFullStop(const Stops& stops) const {
    const std::string word = ToLower(stops.word_before, language_);
    const char32_t first = CharAt(stops.word_after, 0);
    if (IsListed(lexicon_.leading, word)) return false;
    if (IsDigit(first) && IsListed(lexicon_.before_number, word)) return false;

    const std::string_view last_part = std::string_view(word).substr(word.rfind('.') + 1);
    const size_t one_letter = IsLetter(CharAt(last_part, 0)) ? NextChar(last_part, 0) : 0;
    const bool is_initial = one_letter > 0 && one_letter == last_part.size();
    // A title may touch the sentence before it.
    if (last_part.size() < word.size() && IsListed(lexicon_.leading, last_part) && !is_initial) {
      return false;
    }
    const bool is_number = !word.empty() && !HasLetter(word);
    const bool is_ordinal = lexicon_.dotted_ordinals &&
                            ((is_number && last_part.size() <= 3) || IsRoman(stops.word_before));
    if (is_initial || is_ordinal || IsListed(lexicon_.trailing, word)) {
      const bool next_is_initial =
          stops.word_after.size() == 1 && CharAt(line_, decided_ + 1) == '.';
      return IsUpper(first) && !next_is_initial && IsStarter(stops.word_after) &&
             !(last_part.size() < word.size() && IsOpeningPhrase(stops.range.begin));
    }
    if (!IsLower(first)) return true;
    // Before lower case, a short word may be an abbreviation that we do not know.
    const bool is_long = word.size() > 4 && !lexicon_.dotted_ordinals;
    return StartsInLowerCase() || is_long ||
           IsListed(" i we you ok hi thanks please ", stops.word_after);
  }

  static bool IsRoman(std::string_view word) {
    return !word.empty() && word.find_first_not_of("IVX") == std::string_view::npos;
  }

  // "At 5 a.m." is too short to be a sentence.
  bool IsOpeningPhrase(size_t end) const {
    return end - body_ < kReach && std::ranges::count(Range{body_, end}.In(line_), ' ') < 3;
  }

  const std::string_view line_;
  const std::string_view language_;
  const Lexicon& lexicon_;
  std::vector<Range> sentences_;
  size_t begin_ = 0;    // Of the current sentence.
  size_t body_ = 0;     // The same, after any list marker.
  size_t decided_ = 0;  // Up to here our rules have overruled ICU.
  ListMarker list_;     // The last one seen.
};

}  // namespace

std::vector<Range> SplitSentences(std::string_view text, std::string_view language) {
  std::vector<Range> sentences;
  for (size_t begin = SkipWhile(text, 0, IsSpace); begin < text.size();) {
    const size_t end = SkipWhile(text, begin, [](char32_t c) { return !IsLineEnd(c); });
    for (const Range sentence : LineSplitter(Range{begin, end}.In(text), language).Split()) {
      sentences.push_back(sentence.Shifted(begin));
    }
    begin = SkipWhile(text, end, IsSpace);
  }
  return sentences;
}

size_t ListMarkerSize(std::string_view sentence, std::string_view language) {
  const size_t signs = std::min(sentence.find_first_not_of("-*+#>"), sentence.size());
  if (signs > 0 && CharAt(sentence, signs) == ' ') return signs + 1;
  const ListMarker marker = ReadListMarker(sentence);
  const bool may_be_ordinal = LexiconFor(language).dotted_ordinals && marker.punctuation == ".";
  return may_be_ordinal ? 0 : marker.size;
}

}  // namespace tercuman::text
