#include "engine/text/passage_writer.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <utility>

#include "absl/strings/ascii.h"
#include "engine/text/entities.h"

namespace tercuman::text {
namespace {

// Normalising takes quadratic time in the marks on one letter, so no more are taken together.
constexpr size_t kLongestCluster = 64;

const icu::Normalizer2& Composer() {
  UErrorCode status = U_ZERO_ERROR;
  return *icu::Normalizer2::getNFCInstance(status);
}

// Soft hyphens, zero-width spaces, direction marks and byte order marks. They tell of line breaks
// and layout in the source's words, and would only split those words for the model.
bool IsIgnorable(char32_t c) {
  return c == 0xAD || c == 0x200B || c == 0x200E || c == 0x200F || c == 0x2060 || c == 0xFEFF;
}

bool IsNoBreakSpace(char32_t c) { return c == 0xA0 || c == 0x202F || c == 0x2007; }

}  // namespace

PassageWriter::PassageWriter(Scan& scan, const Region& region)
    : scan_(scan), region_(region), passage_{region.syntax} {}

size_t PassageWriter::AddText(Range range) {
  size_t at = range.begin;
  while (at < range.end) {
    const size_t after_syntax = AddSyntax(at, range.end);
    at = after_syntax > at ? after_syntax : AddCluster(at, range.end);
  }
  return at;
}

size_t PassageWriter::AddSyntax(size_t at, size_t end) {
  const std::string_view rest = Range{at, end}.In(scan_.source);
  if (rest[0] == '&' && region_.syntax.format != Format::kPlain) {
    const Entity entity = ReadEntity(rest);
    if (entity.character != 0) {
      AddCharacter({at, at + entity.size}, entity.character);
    } else if (entity.size > 0) {
      AddSpan({at, at + entity.size}, Span::Kind::kForeign);
    }
    return at + entity.size;
  }
  if (rest[0] == '{') {
    const std::optional<Message> message = scan_.messages.At(at);
    if (!message || !region_.range.Contains(message->range)) return at;
    AddSpan(message->range, Span::Kind::kLiteral);
    for (const Range branch : message->branches) {
      AddInner(branch, region_.syntax.format, region_.syntax.quote, /*is_branch=*/true);
    }
    return message->range.end;
  }
  if (rest.starts_with("\\'") || rest.starts_with("\\\"")) {  // As in Android's strings.
    AddCharacter({at, at + 2}, rest[1]);
    return at + 2;
  }
  if (!region_.syntax.in_message) return at;
  if (rest.starts_with("''")) {
    AddCharacter({at, at + 2}, '\'');
    return at + 2;
  }
  const size_t size = rest[0] == '#' ? 1 : QuotedSyntaxSize(rest);
  if (size > 0) AddSpan({at, at + size}, size == 1 ? Span::Kind::kCount : Span::Kind::kLiteral);
  if (size == 1 && IsForOne(scan_.source, region_.range.begin))
    passage_.spans.back().replacement = "1";
  return at + size;
}

size_t PassageWriter::AddCluster(size_t at, size_t end) {
  const std::string_view source = scan_.source.substr(0, end);
  const char32_t c = CharAt(source, at);
  size_t next = NextChar(source, at);
  if (c < 0x80 && absl::ascii_isgraph(c) && CharAt(source, next) < 0x80) {
    Append({at, next}, source.substr(at, 1));
    return next;
  }
  const size_t first_end = next;
  if (IsLetter(c)) {
    while (next < end && next - at < kLongestCluster &&
           !Composer().hasBoundaryBefore(static_cast<UChar32>(CharAt(source, next)))) {
      next = NextChar(source, next);
    }
  }
  if (next == first_end) {
    AddCharacter({at, next}, c);
    return next;
  }
  std::string composed;
  icu::StringByteSink<std::string> sink(&composed);
  UErrorCode status = U_ZERO_ERROR;
  Composer().normalizeUTF8(0, Range{at, next}.In(source), sink, nullptr, status);
  Append({at, next}, composed);
  return next;
}

void PassageWriter::AddCharacter(Range source, char32_t c) {
  if (IsIgnorable(c)) return;
  if (IsSpace(c)) {
    AddSpace(source, c);
  } else if (c == kObject || c < 0x20) {
    AddSpan(source, Span::Kind::kForeign);
  } else {
    Append(source, ToUtf8(c));
  }
}

void PassageWriter::AddSpace(Range source, char32_t c) {
  // In plain text, lines and columns are the layout. In markup they are only how it was typed.
  const bool is_layout = region_.syntax.format == Format::kPlain && !region_.syntax.in_message;
  // A tooltip or a placeholder shows its line ends, unless the next line is only indented markup.
  const bool is_shown =
      IsLineEnd(c) && region_.syntax.quote != 0 && region_.syntax.format == Format::kHtml &&
      (scan_.source[source.begin] == '&' || !IsSpace(CharAt(scan_.source, source.end)));
  if (is_shown || (is_layout && (IsLineEnd(c) || c == '\t' ||
                                 scan_.source.substr(source.begin).starts_with(kColumnGap)))) {
    AddLineEnd(source);
  } else if (IsNoBreakSpace(c)) {
    AddMark(source, Mark::Kind::kSpace);
  } else if (!passage_.text.ends_with(' ')) {
    Append(source, " ");
  }
}

void PassageWriter::AddSpan(Range source, Span::Kind kind) {
  passage_.spans.push_back({passage_.text.size(), kind});
  passage_.text += kObjectText;
  passage_.origin.AppendReplacement(kObjectText.size(), source);
}

void PassageWriter::AddMark(Range source, Mark::Kind kind, Range name) {
  passage_.marks.push_back({passage_.text.size(), kind, source, name});
  if (passage_.marks.back().is_space()) Append(source, " ");
}

void PassageWriter::AddWrap(const Wrap& wrap) {
  passage_.marks.push_back({passage_.text.size(), Mark::Kind::kWrap, wrap.gap});
  if (wrap.is_space && !passage_.text.ends_with(' ')) Append(wrap.gap, " ");
}

void PassageWriter::AddLineEnd(Range source) {
  // Lines are passed on singly where they can be, so that a request can be refused early.
  if (region_.syntax.format == Format::kPlain) {
    EndPassage();
  } else {
    Append(source, "\n");
  }
}

void PassageWriter::EndPassage() {
  Passage passage = std::exchange(passage_, {region_.syntax});
  if (!passage.text.empty()) scan_.on_passage(std::move(passage));
}

void PassageWriter::AddInner(Range range, Format format, char quote, bool is_branch) {
  const Syntax& outer = region_.syntax;
  scan_.regions.push_back(
      {range, {format, quote, outer.in_message || is_branch, outer.depth + 1, outer.container}});
}

void PassageWriter::AddSection(Range range, Format format) {
  AddInner(range, format, 0);
  scan_.regions.back().syntax.container = Container::kCdata;
}

void PassageWriter::Append(Range source, std::string_view text) {
  passage_.text += text;
  if (source.In(scan_.source) == text) {
    passage_.origin.AppendCopy(source);
  } else {
    passage_.origin.AppendReplacement(text.size(), source);
  }
}

}  // namespace tercuman::text
