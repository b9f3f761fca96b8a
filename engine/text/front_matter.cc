#include "engine/text/front_matter.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "engine/text/plain.h"

namespace tercuman::text {
namespace {

// A block ends before a line that is indented less than its first, which can only be a comment.
std::string_view WithoutComments(std::string_view block) {
  size_t indent = 0;
  for (const std::string_view line : absl::StrSplit(block, '\n')) {
    const size_t column = line.find_first_not_of(" \r");
    if (column == line.npos) continue;
    if (column < indent) return block.substr(0, line.data() - block.data());
    if (indent == 0) indent = column;
  }
  return block;
}

class ValueReader {
 public:
  ValueReader(Container container, Scan& scan) : container_(container), scan_(scan) {}

  // `text` is all that follows a key, up to the next one.
  void Read(std::string_view text) {
    static const LazyRE2 kDoubleQuoted = {R"re((?s)\s*"((?:[^"\\]|\\.)*)"(?:\s.*)?)re"};
    static const LazyRE2 kTripleQuoted = {R"re((?s)\s*"""(.*?)"""(?:\s.*)?)re"};
    static const LazyRE2 kSingleQuoted = {R"((?s)\s*'((?:[^']|'')*)'(?:\s.*)?)"};
    static const LazyRE2 kBlock = {R"((?s)\s*([|>])[-+\d]*(?:[ \t][^\r\n]*)?[\r\n](.*))"};
    static const LazyRE2 kBare = {R"((?s)\s+([^-\s\[{&*!%@`#"'|>?].*?)\s*(?:\s#.*)?)"};
    static const LazyRE2 kNoString = {R"(:(?:\s|$)|^(?i:true|false|null|yes|no|on|off)$)"};
    std::string_view value;
    std::string_view style;
    const bool is_toml = container_ == Container::kToml;
    if (RE2::FullMatch(text, *kDoubleQuoted, &value) ||
        (is_toml && RE2::FullMatch(text, *kTripleQuoted, &value))) {
      return Queue(value, container_, '"');
    }
    // In TOML, three single quotation marks open another kind of string.
    if (RE2::FullMatch(text, *kSingleQuoted, &value) && !(is_toml && value.starts_with('\''))) {
      return Queue(value, container_, '\'');
    }
    if (is_toml) return;
    if (RE2::FullMatch(text, *kBlock, &style, &value)) {
      // A literal block is plain text, with its lines.
      Queue(WithoutComments(value), style == "|" ? Container::kNone : container_, 0);
    } else if (RE2::FullMatch(text, *kBare, &value) && !RE2::PartialMatch(value, *kNoString)) {
      Queue(value, container_, ' ');
      Quote(RangeOf(value));
    }
  }

 private:
  Range RangeOf(std::string_view part) const {
    return Range{0, part.size()}.Shifted(part.data() - scan_.source.data());
  }

  void Queue(std::string_view value, Container container, char quote) {
    scan_.regions.push_back({RangeOf(value), {.quote = quote, .depth = 1, .container = container}});
  }

  // A translation may hold ": ", or be "No", so a bare value is put in quotation marks.
  void Quote(Range value) {
    const auto wrap = [&](size_t at, std::string_view before, std::string_view after) {
      scan_.edits.push_back(
          {{at, at + 1}, absl::StrCat(before, scan_.source.substr(at, 1), after), value});
    };
    wrap(value.begin - 1, "", "\"");
    for (size_t at = value.begin; at < value.end; ++at) {
      if (IsAmong(scan_.source[at], U"\"\\")) wrap(at, "\\", "");
    }
    wrap(value.end, "\"", "");
  }

  const Container container_;
  Scan& scan_;
};

// Adds the escape at `at` of a value in double quotation marks, and returns its end.
size_t AddEscape(std::string_view source, size_t at, PassageWriter& writer) {
  const char32_t kind = CharAt(source, at + 1);
  const size_t digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
  const size_t begin = NextChar(source, at + 1);
  const Range escape = {at, SkipWhile(source.substr(0, begin + digits), begin,
                                      [](char32_t c) { return c < 0x80 && IsWordChar(c); })};
  uint32_t code = 0;
  if (IsAmong(kind, U"\"\\/")) {
    writer.AddCharacter(escape, kind);
  } else if (digits == 0) {
    writer.AddLineEnd(escape);
  } else if (absl::SimpleHexAtoi(Range{begin, escape.end}.In(source), &code) && code < 0xD800) {
    writer.AddCharacter(escape, code);
  } else {
    writer.AddSpan(escape, Span::Kind::kForeign);
  }
  return escape.end;
}

// Adds the white space at `at` that begins with a line end, and returns its end. One is a space.
size_t AddFold(std::string_view source, size_t at, PassageWriter& writer) {
  const Range gap = {at, SkipWhile(source, at, [](char32_t c) { return c < 0x80 && IsSpace(c); })};
  if (std::ranges::count(gap.In(source), '\n') > 1) {
    writer.AddLineEnd(gap);
  } else {
    writer.AddWrap({gap});
  }
  return gap.end;
}

// Adds a scalar's text from `at` to the end of `source`, and returns where it stopped.
size_t AddScalarText(std::string_view source, size_t at, char quote, PassageWriter& writer) {
  while (at < source.size()) {
    const size_t stop = std::min(source.find_first_of("\\'\r\n", at), source.size());
    at = writer.AddText({at, stop});
    if (at != stop || at == source.size()) continue;
    if (IsLineEnd(source[at])) {
      at = AddFold(source, at, writer);
    } else if (source[at] == '\\' && quote == '"') {
      at = AddEscape(source, at, writer);
    } else {
      at += quote == '\'' && source.substr(at, 2) == "''" ? 2 : 1;
      writer.AddCharacter({stop, at}, source[stop]);
    }
  }
  return at;
}

}  // namespace

void ScanFrontMatter(Range body, Container container, Scan& scan) {
  // A value goes on over the lines that are blank or indented, or that three quotation marks hold.
  static const LazyRE2 kEntry = {R"re((?:(title|description)[ \t]*[:=])?((?: *"""(?s:.*?)""")?)re"
                                 R"([^\r\n]*(?:[\r\n]+[ \t][^\r\n]*)*[\r\n]+))"};
  std::string_view key;
  std::string_view value;
  for (std::string_view rest = body.In(scan.source); RE2::Consume(&rest, *kEntry, &key, &value);) {
    if (!key.empty()) ValueReader(container, scan).Read(value);
  }
}

void ScanScalar(const Region& region, Scan& scan) {
  const std::string_view source = scan.source.substr(0, region.range.end);
  const char quote = region.syntax.quote;
  PassageWriter writer(scan, region);
  size_t at = region.range.begin;
  for (const Mark& tag : FindPairedTags(source, at, [](Range) { return true; })) {
    at = AddScalarText(source.substr(0, tag.source.begin), at, quote, writer);
    if (at != tag.source.begin) continue;  // It lies in a message.
    writer.AddMark(tag.source, tag.kind, tag.name);
    at = tag.source.end;
  }
  AddScalarText(source, at, quote, writer);
  writer.EndPassage();
}

}  // namespace tercuman::text
