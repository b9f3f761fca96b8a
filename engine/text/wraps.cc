#include "engine/text/wraps.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "engine/text/lexicon.h"
#include "engine/text/sentences.h"
#include "engine/text/unicode.h"

namespace tercuman::text {
namespace {

// In columns. Lines of verse, addresses and labels are narrower, and a sentence a line is wider.
constexpr size_t kNarrowestMargin = 56;
constexpr size_t kWidestMargin = 100;
constexpr size_t kRaggedness = 12;  // People who wrap by hand stop this short of the margin.
constexpr size_t kDeepestIndent = 8;

// The column that `text` ends at, if it begins a line.
size_t Width(std::string_view text) {
  constexpr size_t kTabWidth = 8;
  size_t width = 0;
  for (size_t at = 0; at < text.size(); at = NextChar(text, at)) {
    const char32_t c = CharAt(text, at);
    width += c == '\t' ? kTabWidth - width % kTabWidth : IsUnspaced(c) ? 2 : 1;
  }
  return width;
}

bool IsInWord(char32_t c) { return !IsSpace(c) && !IsUnspaced(c); }

struct Line {
  Range range;            // Of `text`.
  std::string_view lead;  // Indentation and quotation marks.
  std::string_view text;  // Trimmed.
  size_t width = 0;
  size_t next = 0;  // Where the next line begins.

  std::string_view first_word() const { return text.substr(0, SkipWhile(text, 0, IsInWord)); }
  std::string_view last_word() const {
    return text.substr(SkipBackWhile(text, text.size(), IsInWord));
  }
  ptrdiff_t quotes() const { return std::ranges::count(lead, '>'); }

  // Where its last column begins in `text`.
  size_t last_column() const {
    const size_t gap = std::max(text.rfind('\t') + 1, text.rfind(kColumnGap) + 1);  // npos gives 0.
    return SkipWhile(text, gap, IsSpace);
  }
};

Line LineAt(std::string_view text, size_t begin) {
  const size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
  const std::string_view whole = Range{begin, end}.In(text);
  const size_t lead = SkipWhile(whole, 0, [](char32_t c) { return IsAmong(c, U" \t>\uFEFF"); });
  const size_t size = std::max(lead, SkipBackWhile(whole, whole.size(), IsSpace));
  return {Range{lead, size}.Shifted(begin), whole.substr(0, lead), Range{lead, size}.In(whole),
          Width(whole.substr(0, size)), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)};
}

bool IsCode(const Line& line) {
  static const LazyRE2 kSigns = {R"( [-+:!=]?= | \| |&&|\(\);|\w\(.*\);$|[{\\]$|^(?:[}#]|//|\$ ))"};
  return RE2::PartialMatch(line.text, *kSigns);
}

// Whether it begins as an entry of a log does: with a time, a date or a level.
bool IsEntry(const Line& line) {
  static const LazyRE2 kStamp = {
      R"(^\[?(?:(?:\pL{3} +){0,2}(?:\d+ )?\d\d?:\d\d|\d{1,4}[-/.]\d\d?[-/.]\d\d| *\d+\.\d+\]|)"
      R"([IWEF]\d{4} |(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL)\b))"};
  return RE2::PartialMatch(line.text, *kStamp);
}

// Whether it begins as a line of a signature does, in lower case though no sentence goes on.
bool IsContact(const Line& line) {
  static const LazyRE2 kContact = {
      R"(^(?:https?://|www\.|[\w.+-]+@\w|(?:tel|phone|fax|mobile|e-?mail|web|[a-z])(?:: |\.? [+(\d])))"};
  return RE2::PartialMatch(line.text, *kContact);
}

// Whether it ends with one of `marks`, apart from quotation marks and brackets.
bool EndsWith(const Line& line, std::u32string_view marks) {
  const size_t end = SkipBackWhile(line.text, line.text.size(),
                                   [](char32_t c) { return IsQuote(c) || IsAmong(c, U")]*_"); });
  return IsAmong(CharBefore(line.text, end), marks);
}

constexpr std::u32string_view kStops = U".!?…。！？؟।";

// What a line end says of whether its lines are wrapped prose.
enum class Sign {
  kApart,     // It is no wrap.
  kNone,      // It is one if those around it are.
  kWeak,      // The sentence seems to go on, in a script with no capitals.
  kStrong,    // It goes on in lower case.
  kDangling,  // No sentence can end with the word before it.
};

// Takes the lines of one paragraph in order, and judges each run of full lines as a whole.
class Paragraph {
 public:
  Paragraph(size_t margin, std::string_view language, std::vector<Wrap>& wraps)
      : margin_(margin), language_(language), wraps_(wraps) {}

  void Add(const Line& line) {
    static const LazyRE2 kNextSentence = {R"([.!?]\S? +\p{Lu}|[。！？])"};
    const Sign sign = last_.text.empty() ? Sign::kApart : Judge(last_, line);
    if (sign == Sign::kApart) {
      const std::string_view column = line.text.substr(line.last_column());
      run_ = {.opens = !IsLower(CharAt(column, 0)) || ListMarkerSize(column, "") > 0};
    } else {
      run_.pending.push_back(WrapBetween(last_, line));
      run_.evidence += sign == Sign::kStrong ? 2 : sign == Sign::kWeak ? 1 : 0;
      run_.dangles |= sign == Sign::kDangling;
    }
    // Chat, lists and labels may go on in lower case too, but lack the capital or the stop.
    const bool has_stop = RE2::PartialMatch(line.text, *kNextSentence);
    const bool closes = has_stop || EndsWith(line, kStops) || EndsWith(line, U":;");
    run_.opens |= has_stop && run_.pending.empty();
    if (run_.dangles || (run_.opens && closes && run_.evidence >= 2)) {
      wraps_.insert(wraps_.end(), run_.pending.begin(), run_.pending.end());
      run_.pending.clear();
    }
    last_ = line;
  }

 private:
  struct Run {
    bool opens = false;  // As a sentence does.
    bool dangles = false;
    int evidence = 0;
    std::vector<Wrap> pending;
  };

  // Whether `line` is full, and `next` lies under it as its continuation would.
  bool Flows(const Line& line, const Line& next) const {
    const size_t reach = line.width + 1 + Width(next.first_word());
    if (reach + kRaggedness < margin_ || reach < kNarrowestMargin || 2 * line.width < margin_) {
      return false;
    }
    const size_t column = Width({line.lead.data(), line.lead.size() + line.last_column()});
    const size_t indent = Width(next.lead);
    return std::max(column, indent) - std::min(column, indent) <= kDeepestIndent &&
           next.last_column() == 0 && !IsCode(line) && !IsCode(next);
  }

  Sign Judge(const Line& line, const Line& next) const {
    if (!Flows(line, next) || ListMarkerSize(next.text, "") > 0 || !HasLetter(line.text)) {
      return Sign::kApart;
    }
    const std::string_view first = next.first_word();
    if ((first.ends_with(':') && line.first_word().ends_with(':')) ||
        (IsEntry(next) && IsEntry(line))) {
      return Sign::kApart;
    }
    if (EndsWith(line, kStops)) return Sign::kNone;
    const std::string_view last = line.last_word();
    const bool shouts = !HasAny(line.text, IsLower) && !HasAny(next.text, IsLower);
    if (IsListed(LexiconFor(language_).dangling, shouts ? ToLower(last, language_) : last)) {
      return Sign::kDangling;
    }
    static const LazyRE2 kItem = {R"(^(?:\(\w{1,4}\)|\[\d+\]|[–—]) |^\p{Lu}[\w-]*(?: \w+)?: )"};
    const char32_t c = CharAt(next.text, 0);
    if ((RE2::PartialMatch(next.text, *kItem) && !IsLower(CharBefore(last, last.size()))) ||
        (IsUpper(c) && first.ends_with(':'))) {
      return Sign::kApart;
    }
    if (IsContact(next) && !std::ranges::all_of(last, absl::ascii_islower)) return Sign::kNone;
    if (IsLower(c)) return EndsWith(line, U":;") ? Sign::kNone : Sign::kStrong;
    if (last.ends_with(':')) return Sign::kApart;
    if (IsLetter(c) && !IsUpper(c)) return Sign::kWeak;
    // After a heading or a line of verse, "The" begins anew. In a wrapped sentence it is a term.
    const bool begins_anew = IsUpper(c) && !shouts && first != "I" && !run_.dangles &&
                             run_.evidence == 0 &&
                             IsCommonWord(ToLower(first, language_), language_);
    return begins_anew ? Sign::kApart : Sign::kNone;
  }

  static Wrap WrapBetween(const Line& line, const Line& next) {
    Wrap wrap = {{line.range.end, next.range.begin}, line.range.end};
    const size_t last_at = PreviousChar(line.text, line.text.size());
    const char32_t last = CharAt(line.text, last_at);
    if (IsAmong(last, U"-\u2010\u00AD") && IsLetter(CharBefore(line.text, last_at))) {
      wrap.is_space = false;
      // Typesetters part words with U+2010. Mail is only broken at a hyphen that was there.
      if (last != '-') wrap.text_end = line.range.begin + last_at;
    } else if (IsUnspaced(last) && IsUnspaced(CharAt(next.text, 0))) {
      wrap.is_space = EndsWith(line, kStops);
    }
    return wrap;
  }

  const size_t margin_;
  const std::string_view language_;
  std::vector<Wrap>& wraps_;
  Line last_;
  Run run_;
};

}  // namespace

std::vector<Wrap> FindWraps(std::string_view text, size_t begin, std::string_view language) {
  std::vector<Wrap> wraps;
  if (text.find_first_of("\r\n", begin) == text.npos) return wraps;
  while (begin < text.size()) {
    const Line first = LineAt(text, begin);
    const ptrdiff_t quotes = first.quotes();
    size_t end = first.next;
    size_t margin = 0;
    for (Line line = first; !line.text.empty() && line.quotes() == quotes;) {
      // A long address runs over the margin.
      const size_t last_word = Width(line.last_word());
      margin = std::max(margin, line.width - last_word + std::min(last_word, kRaggedness));
      end = line.next;
      line = end < text.size() ? LineAt(text, end) : Line();
    }
    if (end > first.next && 2 * margin >= kNarrowestMargin && margin <= kWidestMargin) {
      Paragraph paragraph(margin, language, wraps);
      while (begin < std::min(end, text.size())) {
        const Line line = LineAt(text, begin);
        paragraph.Add(line);
        begin = line.next;
      }
    }
    begin = end;
  }
  return wraps;
}

}  // namespace tercuman::text
