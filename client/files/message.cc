#include "client/files/message.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "engine/text/patterns.h"
#include "engine/text/tags.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using enum Token::Kind;
using text::Tag;

constexpr std::string_view kTicketStart = "\uFDD0";

// Its shelf, kind, flags, index and name.
const RE2& Ticket() {
  static const RE2 ticket(R"(\x{FDD0}([a-z])([1-6])([0-7])(\d+)n(\d*)\x{FDD1})");
  return ticket;
}

// Cuts a message into a phrase.
class Parser {
 public:
  Parser(std::string_view message, Dialect dialect)
      : message_(message), dialect_(dialect), tags_(message, Format::kHtml) {}

  Phrase Run() {
    while (at_ < message_.size()) {
      const std::string_view rest = message_.substr(at_);
      if ((dialect_.printf && rest.starts_with("%%")) ||
          (dialect_.java && rest.starts_with("''"))) {
        AppendText(phrase_, rest.substr(0, 1));
        at_ += 2;
      } else if (std::optional<Token> code = ReadCode(rest)) {
        at_ += code->text.size();
        phrase_.push_back(*std::move(code));
      } else {
        AppendText(phrase_, message_.substr(at_++, 1));
      }
    }
    Balance(phrase_);
    for (Token& token : phrase_) {
      // With no partner, "<file>" is a word.
      if (token.kind == kPoint && token.text[0] == '<' && token.text[1] != '/') {
        token.kind = kPlaceholder;
      }
    }
    return std::move(phrase_);
  }

 private:
  static std::optional<Token> Match(std::string_view rest, const RE2& pattern, Token::Kind kind) {
    const std::string_view whole = rest;
    if (!RE2::Consume(&rest, pattern)) return std::nullopt;
    return Token{kind, std::string(whole.substr(0, whole.size() - rest.size()))};
  }

  std::optional<Token> ReadCode(std::string_view rest) {
    // i18next's nesting, vue-i18n's links and the placeholders of browser extensions.
    static const RE2 reference(
        R"(\$t\([^()]{0,200}\)|@(?:\.\w+)?:\w+(?:\.\w+)*|\$\w{1,64}\$|\$\d\b)");
    static const RE2 price(R"(\$\d[.,]\d)");
    static const RE2 quoted("'[{}][^']{0,200}'");
    if (rest[0] == '\'' && dialect_.java) return Match(rest, quoted, kPlaceholder);
    if (rest[0] == '$' && Match(rest, price, kText)) return std::nullopt;
    if (absl::ascii_isspace(rest[0])) return ReadLayout(rest);
    if (rest[0] == '<') return ReadTag(rest);
    if (rest[0] == '%' || rest[0] == '{') return ReadPlaceholder(rest);
    if (rest[0] == '$' || rest[0] == '@') return Match(rest, reference, kPlaceholder);
    return rest.starts_with(kTicketStart) ? ReadTicket(rest) : std::nullopt;
  }

  std::optional<Token> ReadLayout(std::string_view rest) const {
    const std::string_view space = rest.substr(0, rest.find_first_not_of(" \t\r\n\f\v"));
    const auto lines = std::ranges::count(space, '\n');
    const bool is_edge = at_ == 0 || space.size() == rest.size();
    // vue-i18n parts its plural forms so.
    if (rest.starts_with(" | ")) return Token{kBoundary, " | "};
    if (!is_edge && (space == " " || space == "  ")) return std::nullopt;
    return Token{lines == 1 && !is_edge ? kLineBreak : kBoundary, std::string(space)};
  }

  std::optional<Token> ReadPlaceholder(std::string_view rest) const {
    static const RE2 directive(R"(%(?:\d+\$|\([^()]{0,200}\))?[-+#0',I]*(?:\d+|\*(?:\d+\$)?)?)"
                               R"((?:\.(?:\d+|\*(?:\d+\$)?))?(?:hh|ll|[hlzjtLq])?)"
                               R"((?:<PRI\w+>|[a-zA-Z@])|% [-+#0]*\d*(?:\.\d+)?[a-zA-Z]|%)");
    static const RE2 numbered(R"(%L?(?:\d+|n))");
    std::optional<Token> token;
    if (dialect_.numbered) token = Match(rest, numbered, kPlaceholder);
    if (dialect_.printf && !token) token = Match(rest, directive, kPlaceholder);
    if (!token) {
      const text::PatternMatch match = text::MatchPattern(message_, at_);
      if (match.end == 0) return std::nullopt;
      token = {kPlaceholder, std::string(rest.substr(0, match.end - at_))};
      if (match.kind == text::Span::Kind::kControl) return Token{kBoundary, token->text};
    }
    return PlaceholderFor(token->text, token->text);
  }

  std::optional<Token> ReadTag(std::string_view rest) {
    static const RE2 component(R"(<(/?)(\d+)(/?)>)");  // react-i18next's "<0>".
    std::string_view after = rest, closes, name, is_empty;
    if (RE2::Consume(&after, component, &closes, &name, &is_empty)) {
      return Token{!is_empty.empty() ? kPlaceholder
                   : closes.empty()  ? kOpen
                                     : kClose,
                   std::string(rest.substr(0, rest.size() - after.size())), std::string(name)};
    }
    static const RE2 comment("<!--[^<>]*-->");
    if (rest.starts_with("<!") || rest.starts_with("<?")) return Match(rest, comment, kBoundary);
    const std::optional<Tag> tag = tags_.At(at_);
    if (!tag) return std::nullopt;
    Token token = {kPlaceholder, std::string(tag->range.In(message_)),
                   absl::AsciiStrToLower(tag->name.In(message_))};
    const bool is_prose = absl::StrContains(token.text, ' ') && !token.text.ends_with("/>") &&
                          !absl::StrContains(token.text, '=');
    if (is_prose || !token.text.ends_with('>')) return std::nullopt;

    if (tag->opaque && tag->kind == Tag::Kind::kStart && !lacks_end_tag_) {
      const size_t end = message_.find('>', tags_.FindEndTag(*tag));
      lacks_end_tag_ = end == message_.npos;
      if (!lacks_end_tag_) token.text = rest.substr(0, end + 1 - at_);
    } else if (token.name == "br") {
      token.kind = kLineBreak;
    } else if (tag->block && token.name != "link" && token.name != "button") {
      token.kind = kBoundary;
    } else if (tag->kind == Tag::Kind::kStart || tag->kind == Tag::Kind::kEnd) {
      token.kind = tag->kind == Tag::Kind::kStart ? kOpen : kClose;
    } else if (token.name == "link" && !token.text.ends_with("/>")) {
      token.kind = kOpen;  // Void in HTML, but a component in messages.
    }
    return token;
  }

  static std::optional<Token> ReadTicket(std::string_view rest) {
    std::string_view after = rest, shelf, index, name;
    int kind = 0, flags = 0;
    if (!RE2::Consume(&after, Ticket(), &shelf, &kind, &flags, &index, &name)) return std::nullopt;
    return Token{static_cast<Token::Kind>(kind),
                 std::string(rest.substr(0, rest.size() - after.size())),
                 absl::StrCat(kTicketStart, shelf, name),
                 (flags & 1) != 0,
                 (flags & 2) != 0,
                 (flags & 4) != 0};
  }

  const std::string_view message_;
  const Dialect dialect_;
  text::TagReader tags_;
  bool lacks_end_tag_ = false;  // One search has failed, and more would take quadratic time.
  size_t at_ = 0;
  Phrase phrase_;
};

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
PhraseAnswer AskWithNumber(Desk& desk, const Phrase& source, std::optional<int> number) {
  PhraseAnswer plain = AskPhrase(desk, source);
  const std::optional<size_t> count = FindCount(source);
  if (!number || !count) return plain;
  const std::string digits = absl::StrCat(*number);
  Phrase sample = source;
  sample[*count] = {kText, digits};
  PhraseAnswer answer = AskPhrase(desk, sample);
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

bool ShowsCount(std::string_view message) {
  return FindCount(Parser(message, {}).Run()) || absl::StrContains(message, '#');
}

size_t CountPlaceholders(std::string_view message) {
  return std::ranges::count(Parser(message, {}).Run(), kPlaceholder, &Token::kind);
}

}  // namespace

std::string Shelf::Put(Token code) {
  const std::string name =
      code.name.empty() ? "" : absl::StrCat(std::hash<std::string>()(code.name));
  std::string ticket = absl::StrCat(
      kTicketStart, std::string(1, letter_), static_cast<int>(code.kind),
      code.counts + 2 * code.ordered + 4 * code.bare, codes_.size(), "n", name, "\uFDD1");
  codes_.push_back(std::move(code));
  return ticket;
}

std::optional<std::string> Shelf::Restore(std::string_view text) const {
  std::string restored;
  std::vector<size_t> open;
  std::vector<size_t> partners(codes_.size());
  for (size_t i = 0; i < codes_.size(); ++i) {
    if (!codes_[i].name.empty()) continue;
    if (codes_[i].kind == kOpen) open.push_back(i);
    if (codes_[i].kind != kClose || open.empty()) continue;
    partners[open.back()] = i;
    open.pop_back();
  }
  for (size_t at = text.find(kTicketStart); at != text.npos; at = text.find(kTicketStart)) {
    restored += text.substr(0, at);
    text.remove_prefix(at);
    std::string_view after = text, shelf;
    size_t index = 0;
    if (!RE2::Consume(&after, Ticket(), &shelf, nullptr, nullptr, &index) || shelf[0] != letter_ ||
        index >= codes_.size()) {
      restored += kTicketStart;
      text.remove_prefix(kTicketStart.size());
      continue;
    }
    const Token& code = codes_[index];
    if (code.name.empty() && code.kind == kOpen) open.push_back(index);
    if (code.name.empty() && code.kind == kClose) {
      if (open.empty() || partners[open.back()] != index) return std::nullopt;
      open.pop_back();
    }
    restored += code.text;
    text = after;
  }
  if (!open.empty()) return std::nullopt;
  return restored.append(text);
}

bool HasTicket(std::string_view text) { return absl::StrContains(text, kTicketStart); }

Token PlaceholderFor(std::string code, std::string_view content) {
  static const RE2 count(R"(%[^a-zA-Z(]*[hlzj]*[diu]|%L?n|%.*<PRI[diu].*|)"
                         R"(%[({](?i:n|num|number|total|\w*count\w*)[)}].*|%\(.*\)\d*[di])");
  static const RE2 by_position(R"(%(?:[-+#' ,.*\d]*[a-zA-Z@]+|.*<PRI.*)|\{(?:[:!].*)?\})");
  static const RE2 bare(R"(%(?:1\$)?[s@]|%L?1|\{0?\})");
  const bool is_braced = content.starts_with('{');
  const bool counts =
      RE2::FullMatch(content, count) ||
      (is_braced && text::MatchPattern(content, 0).kind == text::Span::Kind::kCount);
  return {kPlaceholder,
          std::move(code),
          "",
          counts,
          RE2::FullMatch(content, by_position),
          RE2::FullMatch(content, bare)};
}

std::string TranslateSimple(Desk& desk, std::string_view message, Dialect dialect,
                            std::optional<int> number) {
  std::string label(message);
  if (IsDatePattern(message)) return label;
  const Accelerator accelerator = dialect.accelerators ? TakeAccelerator(label) : Accelerator();
  const Phrase source = Parser(label, dialect).Run();
  PhraseAnswer answer = AskWithNumber(desk, source, number);
  desk.Accept(answer);
  Phrase& phrase = answer.phrase;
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
                                         std::optional<int> number) const {
  return dialect.icu ? TranslateIcu(desk, *this, message, dialect, number)
                     : TranslateSimple(desk, message, dialect, number);
}

MessageTranslator::Choice MessageTranslator::Choose(const PluralForm& form,
                                                    const SourceForms& source, bool ordinal) const {
  const auto general = source.contains("other") ? source.find("other") : source.begin();
  const std::vector<int>& numbers = form.numbers;
  if (numbers.empty()) return {general->first};

  // A form that takes all that is left is best shown by a number that no language treats apart.
  constexpr int kOrdinary = 5;
  const auto ordinary = std::ranges::find(numbers, kOrdinary);
  const int number = ordinary != numbers.end() ? kOrdinary : numbers[0];
  auto chosen = source.end();
  for (const PluralForm& own : source_[ordinal]) {
    if (std::ranges::find(own.numbers, number) != own.numbers.end()) chosen = source.find(own.name);
  }
  // "One file" will not do for a form that 21 or 0 takes too.
  const bool hides_count = chosen != source.end() && numbers.size() > 1 &&
                           ((!ShowsCount(chosen->second) && ShowsCount(general->second)) ||
                            CountPlaceholders(chosen->second) < CountPlaceholders(general->second));
  if (chosen != source.end() && !hides_count) return {chosen->first, number};
  return {general->first, number == 1 && numbers.size() > 2 ? numbers[1] : number};
}

std::optional<std::string> ReadUnicodeEscape(std::string_view& rest) {
  const auto read = [&rest]() -> std::optional<char32_t> {
    uint32_t unit = 0;
    if (rest.size() < 4) return std::nullopt;
    const char* end = rest.data() + 4;
    if (std::from_chars(&rest[0], end, unit, 16).ptr != end) return std::nullopt;
    rest.remove_prefix(4);
    return unit;
  };
  const std::optional<char32_t> first = read();
  if (!first) return std::nullopt;
  if (*first < 0xD800 || *first > 0xDFFF) return text::ToUtf8(*first);
  const char32_t second = absl::ConsumePrefix(&rest, "\\u") ? read().value_or(0) : 0;
  if (*first > 0xDBFF || second < 0xDC00 || second > 0xDFFF) return std::nullopt;
  return text::ToUtf8(0x10000 + ((*first - 0xD800) << 10) + (second - 0xDC00));
}

}  // namespace tercuman::client::files
