#include "client/files/codes.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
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
    static const RE2 by_position(R"(%[sd@]|\{\})");  // As in <a href="%s">.
    token.ordered = RE2::PartialMatch(token.text, by_position);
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

Phrase ParseMessage(std::string_view message, Dialect dialect) {
  return Parser(message, dialect).Run();
}

}  // namespace tercuman::client::files
