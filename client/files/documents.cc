// Plain text, HTML, XML and Markdown. The server reads these formats, so they are only cut into
// pieces that translate as they would in the whole: then a file of any length is within the
// server's limits, its pieces run side by side, and a warning has a line.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/files/format.h"
#include "engine/base/status_macros.h"
#include "engine/text/markdown.h"
#include "engine/text/markdown_inline.h"
#include "engine/text/tags.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using text::Range;
using text::Tag;

constexpr size_t kNoText = std::string_view::npos;

std::string Translate(Desk& desk, std::string text) {
  Answer answer = desk.Ask(std::move(text));
  desk.Accept(answer);
  return std::move(answer.text);
}

class PlainReader : public Reader {
 public:
  explicit PlainReader(Job& job) : job_(job) {}

  absl::StatusOr<bool> Read(Units& units) override {
    if (job_.line_by_line) {
      TERCUMAN_ASSIGN_OR_RETURN(std::optional<Segment> line, job_.input->NextSegment());
      if (line) units.push_back(UnitOf(*std::move(line)));
      return line.has_value();
    }
    TERCUMAN_ASSIGN_OR_RETURN(std::vector<Segment> texts, job_.input->NextParagraph(job_.from));
    for (Segment& text : texts) units.push_back(UnitOf(std::move(text)));
    return !texts.empty();
  }

 private:
  static Unit UnitOf(Segment segment) {
    return {.line = segment.line, .write = [segment = std::move(segment)](Desk& desk) {
              return Translate(desk, segment.text) + segment.ending;
            }};
  }

  Job& job_;
};

// It runs to where the next begins.
struct Piece {
  size_t begin = 0;
  size_t first_text = kNoText;
};

// Cuts before the tags that no sentence crosses, but not inside an element that is to be copied.
class MarkupCutter {
 public:
  MarkupCutter(std::string_view source, Format format) : source_(source), tags_(source, format) {}

  std::vector<Piece> Run() {
    size_t text_begin = 0;
    for (size_t at = source_.find('<'); at != source_.npos; at = source_.find('<', at)) {
      const std::optional<Tag> tag = tags_.At(at++);
      if (!tag) continue;
      NoteText({text_begin, tag->range.begin});
      text_begin = at = tags_.HoldsRawText(*tag) ? tags_.FindEndTag(*tag) : tag->range.end;
      AddTag(*tag);
    }
    NoteText({text_begin, source_.size()});
    while (!open_.empty()) Close();
    return std::move(pieces_);
  }

 private:
  // An open element of XML. If it has text of its own, its children are part of its sentences.
  struct Element {
    size_t pieces = 1;  // How many there were when it opened.
    bool has_text = false;
  };

  void NoteText(Range range) {
    range = text::Trim(source_, range);
    if (range.empty() || copied_depth_ > 0) return;
    pieces_.back().first_text = std::min(pieces_.back().first_text, range.begin);
    open_.back().has_text = true;
  }

  void AddTag(const Tag& tag) {
    const bool starts = tag.kind == Tag::Kind::kStart;
    const bool ends = tag.kind == Tag::Kind::kEnd;
    const std::string_view name = tag.name.In(source_);
    if (copied_depth_ > 0) {
      if (absl::EqualsIgnoreCase(name, copied_name_)) copied_depth_ += starts - ends;
      return;
    }
    const bool is_xml = tags_.format() == Format::kXml;
    if (starts && (is_xml ? !tag.phrasing : tag.block)) pieces_.push_back({tag.range.begin});
    if (starts && tag.opaque) {
      copied_name_ = name;
      copied_depth_ = 1;
      return;
    }
    if (!tag.labels.empty()) {
      pieces_.back().first_text = std::min(pieces_.back().first_text, tag.range.begin);
    }
    if (is_xml && starts) open_.push_back({pieces_.size()});
    if (is_xml && ends && open_.size() > 1) Close();
  }

  void Close() {
    const Element element = open_.back();
    open_.pop_back();
    while (tags_.format() == Format::kXml && element.has_text && pieces_.size() > element.pieces) {
      const size_t first_text = pieces_.back().first_text;
      pieces_.pop_back();
      pieces_.back().first_text = std::min(pieces_.back().first_text, first_text);
    }
  }

  const std::string_view source_;
  text::TagReader tags_;
  std::vector<Piece> pieces_ = {{}};
  std::vector<Element> open_ = {{}};  // The first is the file itself.
  std::string_view copied_name_;
  int copied_depth_ = 0;
};

// Cuts before each block of the top level that begins with text. The engine's scanner says where
// text is, so no cut falls in code or front matter.
std::vector<Piece> CutMarkdown(std::string_view source) {
  static const RE2 marker(R"((?:[-*+]|\d+[.)]|#+)[ \t])");
  std::vector<Range> passages;
  text::Scan scan = {source, [&](const text::Passage& passage) {
                       passages.push_back(passage.origin.ToSource({0, passage.text.size()}));
                     }};
  text::ScanMarkdown({{0, source.size()}, {Format::kMarkdown}}, scan);
  std::erase_if(passages, [&](Range range) { return text::Trim(source, range).empty(); });
  std::ranges::sort(passages, {}, &Range::begin);

  std::vector<Piece> pieces = {{0, passages.empty() ? 0 : passages.front().begin}};
  size_t done = 0;  // The end of the passages so far.
  for (const Range passage : passages) {
    const size_t gap_begin = std::min(done, passage.begin);
    const std::string_view gap = Range{gap_begin, passage.begin}.In(source);
    done = std::max(done, passage.end);
    const size_t line_end = gap.find_last_of("\r\n");
    if (line_end == gap.npos) continue;
    const size_t begin = gap_begin + line_end + 1;
    std::string_view line = source.substr(begin);
    if (absl::ascii_isspace(line[0]) || line[0] == '<') continue;
    const size_t blank = text::SkipBackWhile(gap, line_end, text::IsSpace);
    const bool follows_blank = LineCounter(gap.substr(blank)).LineAt(line_end + 1 - blank) > 2;
    if (follows_blank || RE2::Consume(&line, marker)) pieces.push_back({begin, begin});
  }
  return pieces;
}

class DocumentReader : public Reader {
 public:
  DocumentReader(Input& input, Format format) : input_(input), format_(format) {}

  absl::StatusOr<bool> Read(Units& units) override {
    TERCUMAN_ASSIGN_OR_RETURN(source_, input_.ReadAll());
    input_.DeclareUtf8(source_);
    const bool is_markdown = format_ == Format::kMarkdown;
    if (is_markdown) FindLabels();
    const std::vector<Piece> pieces =
        is_markdown ? CutMarkdown(source_) : MarkupCutter(source_, format_).Run();
    LineCounter lines(source_);
    for (size_t i = 0; i < pieces.size(); ++i) {
      const size_t end = i + 1 < pieces.size() ? pieces[i + 1].begin : source_.size();
      const std::string_view piece = Range{pieces[i].begin, end}.In(source_);
      if (pieces[i].first_text == kNoText) {
        units.push_back({std::string(piece)});
      } else {
        units.push_back({.line = lines.LineAt(pieces[i].first_text),
                         .write = [this, piece](Desk& desk) { return Write(desk, piece); }});
      }
    }
    return false;
  }

 private:
  void FindLabels() {
    static const RE2 definition(R"((?:^|[\r\n])[ >]*\[([^\[\]^][^\[\]]*)\]:)");
    std::string_view label;
    for (std::string_view rest = source_; RE2::FindAndConsume(&rest, definition, &label);) {
      labels_.insert(text::LinkLabel(label));
    }
  }

  // "[label]" is a link only if it is defined, so a piece takes along the definitions it needs.
  std::string Write(Desk& desk, std::string_view piece) const {
    static const RE2 brackets(R"(\[([^\[\]]+)\])");
    std::string definitions;
    std::string_view label;
    for (auto rest = piece; !labels_.empty() && RE2::FindAndConsume(&rest, brackets, &label);) {
      if (const auto found = labels_.find(text::LinkLabel(label)); found != labels_.end()) {
        absl::StrAppend(&definitions, "\n\n[", *found, "]: #");
      }
    }
    const std::string translation = Translate(desk, absl::StrCat(piece, definitions));
    if (translation.ends_with(definitions)) {
      return std::string(absl::StripSuffix(translation, definitions));
    }
    desk.Warn("untranslated");
    return std::string(piece);
  }

  Input& input_;
  const Format format_;
  std::string source_;
  text::LinkLabels labels_;
};

}  // namespace

std::unique_ptr<Reader> ReadPlain(Job& job) { return std::make_unique<PlainReader>(job); }

std::unique_ptr<Reader> ReadHtml(Job& job) {
  return std::make_unique<DocumentReader>(*job.input, Format::kHtml);
}

std::unique_ptr<Reader> ReadXml(Job& job) {
  return std::make_unique<DocumentReader>(*job.input, Format::kXml);
}

std::unique_ptr<Reader> ReadMarkdown(Job& job) {
  return std::make_unique<DocumentReader>(*job.input, Format::kMarkdown);
}

}  // namespace tercuman::client::files
