#include "engine/text/escape.h"

#include "engine/text/entities.h"

namespace tercuman::text {

Escaper::Escaper(const Sentence& sentence, std::string_view source) : syntax_(sentence.syntax) {
  for (const OffsetMap::Stretch& stretch : sentence.origin.stretches()) {
    const std::string_view spelling = stretch.source.In(source);
    const char32_t c = CharAt(sentence.text, stretch.derived.begin);
    if (stretch.copied || c == ' ' || c == kObject) continue;
    const bool is_escape = spelling == "''" || spelling == "\\'" || spelling == "\\\"";
    if (is_escape || ReadEntity(spelling).character == c) spellings_.emplace(c, spelling);
  }
  const size_t before = SkipBackWhile(source, sentence.source.begin,
                                      [](char32_t c) { return c == ' ' || c == '\t'; });
  const char32_t last = CharBefore(source, before);
  begins_line_ = before == 0 || last == 0xFEFF || IsAmong(last, U"\r\n>-*+") ||
                 (IsAmong(last, U".)") && IsDigit(CharBefore(source, before - 1)));
}

std::string_view Escaper::EntityFor(char32_t c) const {
  if (c == '&') return "&amp;";
  if (c == '<') return "&lt;";
  if (c == '>') return "&gt;";
  const bool unquoted = syntax_.quote == ' ';
  if (c == '"' && (unquoted || syntax_.quote == '"')) return "&quot;";
  if (c == '\'' && (unquoted || syntax_.quote == '\'')) return "&#39;";
  return c == ' ' && unquoted ? "&#32;" : "";
}

// A bare value will have double quotation marks. TOML's single ones have no escape.
std::string_view Escaper::EscapeInScalar(char32_t c) const {
  if (!syntax_.is_scalar() || syntax_.quote == 0) return "";
  if (syntax_.quote != '\'') return c == '"' ? "\\\"" : c == '\\' ? "\\\\" : "";
  return c != '\'' ? "" : syntax_.container == Container::kYaml ? "''" : "’";
}

// In Markdown.
bool Escaper::NeedsBackslash(std::string_view text, size_t at, Neighbours neighbours) const {
  const char c = text[at];
  const char32_t before = CharBefore(text, at);
  const char32_t after = CharAt(text, at + 1);
  if (c == '\\' || (syntax_.quote != 0 && c == syntax_.quote)) return true;
  if (c == '&') return ReadEntity(text.substr(at)).size > 0;
  if (syntax_.quote != 0) return c == '(' && syntax_.quote == ')';
  if (IsAmong(c, U"`[]|")) return true;
  if (c == '_' && IsWordChar(before) && IsWordChar(after)) return false;
  if (IsAmong(c, U"*_~<")) return before != ' ' || after != ' ';
  if (c == '!') return after == 0 && neighbours.before_link;  // It would make a link an image.
  if (c == '#' && after == 0) return before == ' ';           // It would close a heading.
  if (!neighbours.at_start) return c == '(' && at == 0;       // It would make a link of "[x]".
  if (!begins_line_) return false;
  if (at == 0) return IsAmong(c, U"#>+-=");
  return IsAmong(c, U".)") && (after == ' ' || after == 0) && SkipWhile(text, 0, IsDigit) == at;
}

std::string Escaper::Escape(std::string_view text, Range part, Neighbours neighbours) const {
  if (syntax_.format == Format::kPlain && !syntax_.in_message && !syntax_.is_scalar() &&
      spellings_.empty()) {
    return std::string(part.In(text));
  }
  const bool is_markup = syntax_.format == Format::kHtml || syntax_.format == Format::kXml;
  std::string escaped;
  for (size_t at = part.begin; at < part.end; at = NextChar(text, at)) {
    const char32_t c = CharAt(text, at);
    const std::string_view character = Range{at, NextChar(text, at)}.In(text);
    if (syntax_.in_message && IsAmong(c, U"{}#")) continue;  // The source's own are spans.
    if (const auto found = spellings_.find(c); found != spellings_.end()) {
      escaped += found->second;
    } else if (!EscapeInScalar(c).empty()) {
      escaped += EscapeInScalar(c);
    } else if (is_markup && !EntityFor(c).empty()) {
      escaped += EntityFor(c);
    } else if (syntax_.format == Format::kMarkdown && c < 0x80 &&
               NeedsBackslash(text, at, neighbours)) {
      escaped.append("\\").append(character);
    } else if (syntax_.in_message && c == '\'' && !IsWordChar(CharAt(text, at + 1))) {
      escaped += "''";  // One alone would quote a brace or a "#" after it.
    } else {
      escaped += character;
    }
  }
  return escaped;
}

}  // namespace tercuman::text
