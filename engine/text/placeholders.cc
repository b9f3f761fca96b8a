#include "engine/text/placeholders.h"

#include <re2/re2.h>

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace tercuman::text {
namespace {

using Kind = Span::Kind;

constexpr size_t kLongestPlaceholder = 256;

bool IsAnything(char32_t /*c*/) { return true; }
bool IsNoDigit(char32_t c) { return !IsDigit(c); }  // "20%off" is prose.
bool IsGap(char32_t c) { return c == 0 || IsSpace(c) || IsQuote(c) || c == '('; }

struct Form {
  char sign;  // What it begins with.

  // What follows the sign. A group ends the match: the rest only looks ahead.
  LazyRE2 rest;
  Kind kind = Kind::kLiteral;
  bool (*may_follow)(char32_t) = IsAnything;
  bool ordered = false;
};

// The first that matches wins.
const Form kForms[] = {
    {'%', {R"(%|\{[^{}\n]*\})"}},
    {'%', {R"((\w{3,}%)(?:[^a-z]|$))"}, Kind::kLiteral, IsNoDigit},  // "%PATH%".
    // printf, with a position or a name and without.
    {'%', {R"((?:\d+\$|\([^()\n]*\))[-+#',*.\d]*[hlzjL]*[diu])"}, Kind::kCount, IsNoDigit},
    {'%',
     {R"((?:\d+\$|\([^()\n]*\))[-+#',*.\d]*[hlzjL]*[oxXfFeEgGcspqrv@])"},
     Kind::kLiteral,
     IsNoDigit},
    {'%', {R"([-+#',*.\d]*[hlzjL]*[diu])"}, Kind::kCount, IsNoDigit, true},
    {'%', {R"([-+#',*.\d]*[hlzjL]*[oxXfFeEgGcspqrv@])"}, Kind::kLiteral, IsNoDigit, true},
    // Qt's "%1", but not Turkish percentages: "%2,5", "%5'i".
    {'%', {R"((\d)(?:[^\d'’.,]|[.,]\D|[.,]?$))"}, Kind::kLiteral, IsNoDigit},

    // TeX, which must have an operator or be one letter: two prices also lie between dollar signs.
    {'$', {R"((\$?(?:[a-zA-Z]|(?:[^\s$`][^$`\n]*)?[\\^_=][^$`\n]*[^\s$`])\$\$?)(?:[^\w{(]|$))"}},
    {'$', {R"(t\([^()\n]*\))"}},  // i18next.
    {'$', {R"([a-zA-Z_]\w*)"}, Kind::kAddress},

    {'<', {R"(%[-=].*?%>)"}},  // ERB and EJS.
    {'<', {R"(%.*?%>)"}, Kind::kControl},
    // A tag that is only text here, such as "<br/>" or "</s>".
    {'<',
     {R"(/?[[:alnum:]](?:[^\s<>]*|[^<>\n]*(?:=["'][^<>\n]*|/))>)"},
     Kind::kLiteral,
     IsAnything,
     true},

    {'#', {R"(\{[^{}\s]+\})"}},                                      // Ruby.
    {'[', {R"(\[[\w.]+\]\]|[A-Z][A-Z\d_]+\])"}},                     // "[[user]]", "[CODE]".
    {'*', {R"(\|[\w:]+\|\*)"}},                                      // Mail merge.
    {'_', {R"(_\w+__)"}, Kind::kLiteral, IsGap},                     // "__name__".
    {':', {R"(\w\w+:|-?[()]|-?[DP]\b)"}, Kind::kDecoration, IsGap},  // ":smile:", ":-)".
    {';', {R"(-?\))"}, Kind::kDecoration, IsGap},
    {':', {R"([a-z]\w+)"}, Kind::kAddress, IsGap},                               // Laravel and SQL.
    {'-', {R"((-[a-z][\w-]*|[a-zA-Z])(?:[\s.,=)]|$))"}, Kind::kAddress, IsGap},  // A flag.
    {'\\', {"[nrt]"}, Kind::kDecoration},
    {'`', {"[^`]*`"}},
};

// The size of what the bracket at the start of `text` encloses, with both ends, or 0.
size_t Bracketed(std::string_view text, char open, char close) {
  constexpr int kDeepest = 4;
  int depth = 0;
  for (size_t at = 0; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == open && ++depth > kDeepest) break;
    if (text[at] == close && --depth == 0) return at + 1;
  }
  return 0;
}

bool NamesACount(std::string_view placeholder) {
  const std::string lower = absl::AsciiStrToLower(placeholder);
  for (const Range word : SplitWords(lower)) {
    if (IsListed(" n count num number qty quantity total ", word.In(lower))) return true;
  }
  return absl::StrContains(placeholder, "Count");
}

PatternMatch MatchBraces(std::string_view text) {
  const size_t size = Bracketed(text, '{', '}');
  if (size == 0) return {};
  const std::string_view whole = text.substr(0, size);
  const bool doubled = whole.starts_with("{{");
  const std::string_view inside = absl::StripAsciiWhitespace(
      Range{whole.find_first_not_of('{'), size - (doubled ? 2 : 1)}.In(whole));
  if (whole.starts_with("{%") ||
      (doubled && (IsAmong(CharAt(inside, 0), U"#/^") || inside == "else" || inside == "end" ||
                   inside.starts_with("if ") || inside.starts_with("range ")))) {
    return {size, Kind::kControl};
  }
  const std::string_view name = inside.substr(0, inside.find_first_of(",:!|"));
  const bool is_prose = absl::StrContains(absl::StripAsciiWhitespace(name), ' ');
  if (!doubled && !whole.starts_with("{#") && is_prose) return {};
  return {size, NamesACount(whole) ? Kind::kCount : Kind::kLiteral, name.empty()};
}

}  // namespace

PatternMatch MatchPlaceholder(std::string_view text, char32_t before) {
  text = text.substr(0, kLongestPlaceholder);
  if (text.starts_with('{')) return MatchBraces(text);
  if (text.starts_with("${") || text.starts_with("$(")) {
    const size_t size = Bracketed(text.substr(1), text[1], text[1] == '{' ? '}' : ')');
    return {size == 0 ? 0 : size + 1};
  }
  for (const Form& form : kForms) {
    if (!text.starts_with(form.sign) || !form.may_follow(before)) continue;
    std::string_view groups[2];
    const int last = form.rest->NumberOfCapturingGroups();
    if (form.rest->Match(text, 1, text.size(), RE2::ANCHOR_START, groups, last + 1)) {
      return {1 + groups[last].size(), form.kind, form.ordered};
    }
  }
  return {};
}

}  // namespace tercuman::text
