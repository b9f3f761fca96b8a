// Plain text, HTML, XML and Markdown. The server reads these formats, so they are only cut into
// pieces that translate as they would in the whole: then a file of any length is within the
// server's limits, its pieces run side by side, and a warning has a line.

#include <algorithm>
#include <map>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/files/format.h"
#include "engine/base/status_macros.h"
#include "engine/text/document.h"
#include "engine/text/markdown.h"
#include "engine/text/markdown_inline.h"
#include "engine/text/markup.h"
#include "engine/text/tags.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using text::Range;
using text::Tag;

constexpr size_t kNoText = std::string_view::npos;

// A larger element is cut, even if the server would do better to see it whole.
constexpr size_t kLargest = 64 << 10;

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
      if (!line) return false;
      units.push_back(UnitOf(*std::move(line)));
      return true;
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

struct Cut {
  std::vector<Piece> pieces;
  std::vector<text::Edit> edits;  // Those that the server may be unable to tell from one piece.
};

// Cuts before the tags that no sentence crosses, but not inside a small element that may be copied.
class MarkupCutter {
 public:
  MarkupCutter(std::string_view source, Format format, text::Languages languages, int depth = 0)
      : source_(source), depth_(depth), tags_(source, format, languages) {}

  Cut Run() {
    size_t text_begin = 0;
    for (size_t at = source_.find('<'); at != source_.npos; at = source_.find('<', at)) {
      const std::optional<Tag> tag = tags_.At(at++);
      if (!tag) continue;
      NoteText({text_begin, tag->range.begin});
      text_begin = at = tags_.HoldsRawText(*tag) ? tags_.FindEndTag(*tag) : tag->range.end;
      AddTag(*tag);
    }
    NoteText({text_begin, source_.size()});
    if (copied_depth_ > 0) CutCopied(source_.size());
    while (!open_.empty()) Close();
    return {std::move(pieces_), std::move(edits_)};
  }

 private:
  // An open element of XML. If it has text of its own, its children are part of its sentences.
  struct Element {
    size_t pieces = 1;  // How many there were when it opened.
    bool has_text = false;
  };

  // The start tag of an element that is open.
  struct Start {
    size_t pieces = 1;
    size_t whole_until = 0;  // If it ends before here, it is not cut.
  };

  void NoteText(Range range) {
    range = text::Trim(source_, range);
    if (range.empty() || copied_depth_ > 0) return;
    NoteTextAt(range.begin);
    open_.back().has_text = true;
  }

  void NoteTextAt(size_t at) {
    pieces_.back().first_text = std::min(pieces_.back().first_text, at);
  }

  void AddTag(const Tag& tag) {
    const bool starts = tag.kind == Tag::Kind::kStart;
    const bool ends = tag.kind == Tag::Kind::kEnd;
    const std::string_view name = tag.name.In(source_);
    if (copied_depth_ > 0) {
      if (absl::EqualsIgnoreCase(name, copied_.name.In(source_))) copied_depth_ += starts - ends;
      if (tags_.Resumes(copied_, tag)) NoteTextAt(tag.range.begin);
      if (copied_depth_ == 0) CutCopied(tag.range.end);
      return;
    }
    const bool is_xml = tags_.format() == Format::kXml;
    if (starts && (is_xml ? !tag.phrasing : tag.block)) pieces_.push_back({tag.range.begin});
    if (!tag.labels.empty()) NoteTextAt(tag.range.begin);
    if (starts && tag.opaque && !tag.foreign) {
      copied_ = tag;
      copied_depth_ = 1;
      return;
    }
    edits_.insert(edits_.end(), tag.edits.begin(), tag.edits.end());
    if (starts || ends) KeepLanguageWhole(tag);
    if (is_xml && starts) open_.push_back({pieces_.size()});
    if (is_xml && ends && open_.size() > 1) Close();
  }

  // Of a large copied element, such as a map, only the parts that are translated are sent. The
  // engine's scanner says which they are.
  void CutCopied(size_t end) {
    const size_t begin = copied_.range.begin;
    if (end - begin <= kLargest || depth_ >= text::kMaxNesting) return;
    const size_t base = copied_.is_root && depth_ == 0 ? 0 : begin;  // A prolog makes it the root.
    bool has_text = false;
    text::Scan scan = {
        Range{base, end}.In(source_),
        [&](const text::Passage& passage) { has_text |= text::HasLetter(passage.text); },
        tags_.languages()};
    text::ScanMarkup({{0, end - base}, {tags_.format()}}, scan);
    if (has_text) return;  // It has no end tag, and the engine ends it sooner.
    std::erase_if(scan.regions, [&](const text::Region& region) {
      return base + region.range.begin < copied_.range.end;
    });

    if (pieces_.back().first_text >= begin) pieces_.back().first_text = kNoText;
    pieces_.push_back({begin, copied_.labels.empty() ? kNoText : begin});
    pieces_.push_back({copied_.range.end});
    if (!scan.regions.empty())
      edits_.insert(edits_.end(), copied_.edits.begin(), copied_.edits.end());
    for (const text::Region& region : scan.regions) AddPart(region.range.Shifted(base));
    pieces_.push_back({end});
  }

  void AddPart(Range part) {
    Cut cut = MarkupCutter(part.In(source_), tags_.format(), tags_.languages(), depth_ + 1).Run();
    for (const auto& [begin, first_text] : cut.pieces) {
      pieces_.push_back(
          {part.begin + begin, first_text == kNoText ? kNoText : part.begin + first_text});
    }
    for (const text::Edit& edit : cut.edits)
      edits_.push_back({edit.source.Shifted(part.begin), edit.text});
    pieces_.push_back({part.end});
  }

  // The server must see an element's `lang` with its text. A large element in the file's own
  // language is cut all the same, and its `lang` is changed here.
  void KeepLanguageWhole(const Tag& tag) {
    std::vector<Start>& starts = starts_[absl::AsciiStrToLower(tag.name.In(source_))];
    if (tag.kind == Tag::Kind::kStart) {
      const size_t until = tag.foreign ? source_.size() : tag.range.end + kLargest;
      starts.push_back({pieces_.size(), tag.has_language ? until : 0});
    } else if (!starts.empty()) {
      if (tag.range.begin < starts.back().whole_until) JoinDownTo(starts.back().pieces);
      starts.pop_back();
    }
  }

  void Close() {
    if (tags_.format() == Format::kXml && open_.back().has_text) JoinDownTo(open_.back().pieces);
    open_.pop_back();
  }

  void JoinDownTo(size_t count) {
    while (pieces_.size() > count) {
      const size_t first_text = pieces_.back().first_text;
      pieces_.pop_back();
      NoteTextAt(first_text);
    }
  }

  const std::string_view source_;
  const int depth_;  // How many copied elements it lies in.
  text::TagReader tags_;
  std::vector<Piece> pieces_ = {{}};
  std::vector<Element> open_ = {{}};                  // The first is the file itself.
  std::map<std::string, std::vector<Start>> starts_;  // By name.
  std::vector<text::Edit> edits_;
  Tag copied_;  // Of the element that is being copied.
  int copied_depth_ = 0;
};

// Cuts before each block of the top level that begins with text. The engine's scanner says where
// text is, so no cut falls in code or front matter.
Cut CutMarkdown(std::string_view source, text::Languages languages) {
  // Until the file's language is known, any element's may be another, so none with one is cut.
  if (languages.source.empty()) languages.source = "und";
  static const RE2 marker(R"((?:[-*+]|\d+[.)]|#+)[ \t])");
  std::vector<Range> passages;
  text::Scan scan = {source,
                     [&](const text::Passage& passage) {
                       passages.push_back(passage.origin.ToSource({0, passage.text.size()}));
                     },
                     languages};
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
  std::erase_if(scan.edits, [](const text::Edit& edit) { return !edit.is_counted; });
  return {std::move(pieces), std::move(scan.edits)};
}

// `edits` lie in `range`, in order.
std::string Edited(std::string_view source, Range range, std::span<const text::Edit> edits) {
  std::string edited;
  for (const text::Edit& edit : edits) {
    absl::StrAppend(&edited, Range{range.begin, edit.source.begin}.In(source), edit.text);
    range.begin = edit.source.end;
  }
  return edited.append(range.In(source));
}

class DocumentReader : public Reader {
 public:
  DocumentReader(Job& job, Format format) : job_(job), input_(*job.input), format_(format) {}

  absl::StatusOr<bool> Read(Units& units) override {
    TERCUMAN_ASSIGN_OR_RETURN(source_, input_.ReadAll());
    input_.DeclareUtf8(source_);
    const bool is_markdown = format_ == Format::kMarkdown;
    if (is_markdown) FindLabels();
    // Which elements are in another language, and whose `lang` must change, depends on the file's.
    if (!is_markdown && job_.from.empty()) job_.detect_language(Sample());
    const text::Languages languages = {job_.from, job_.to};
    auto [pieces, edits] = is_markdown ? CutMarkdown(source_, languages)
                                       : MarkupCutter(source_, format_, languages).Run();
    const auto begin = [](const text::Edit& edit) { return edit.source.begin; };
    std::ranges::sort(edits, {}, begin);
    LineCounter lines(source_);
    for (size_t i = 0; i < pieces.size(); ++i) {
      const Range range = RangeOf(pieces, i);
      const std::string_view piece = range.In(source_);
      const std::span<const text::Edit> own = {
          std::ranges::lower_bound(edits, range.begin, {}, begin),
          std::ranges::lower_bound(edits, range.end, {}, begin)};
      if (pieces[i].first_text == kNoText) {
        units.push_back({Edited(source_, range, own)});
      } else if (is_markdown && !own.empty()) {
        // A repeated heading goes with its numbered anchor, which stays if the piece is changed.
        units.push_back({.line = lines.LineAt(pieces[i].first_text),
                         .write = [this, piece, sent = Edited(source_, range, own)](Desk& desk) {
                           const std::string translation = Write(desk, sent);
                           return translation == sent ? std::string(piece) : translation;
                         }});
      } else {
        units.push_back({.line = lines.LineAt(pieces[i].first_text),
                         .write = [this, piece](Desk& desk) { return Write(desk, piece); }});
      }
    }
    return false;
  }

 private:
  // The first pieces of markup that have text.
  std::string Sample() const {
    const std::vector<Piece> pieces = MarkupCutter(source_, format_, {}).Run().pieces;
    std::string sample;
    for (size_t i = 0; i < pieces.size() && sample.size() < kSampleBytes; ++i) {
      if (pieces[i].first_text == kNoText) continue;
      absl::StrAppend(&sample, RangeOf(pieces, i).In(source_), "\n");
    }
    return sample;
  }

  Range RangeOf(const std::vector<Piece>& pieces, size_t index) const {
    const bool is_last = index + 1 == pieces.size();
    return {pieces[index].begin, is_last ? source_.size() : pieces[index + 1].begin};
  }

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

  Job& job_;
  Input& input_;
  const Format format_;
  std::string source_;
  text::LinkLabels labels_;
};

}  // namespace

std::unique_ptr<Reader> ReadPlain(Job& job) { return std::make_unique<PlainReader>(job); }

std::unique_ptr<Reader> ReadHtml(Job& job) {
  return std::make_unique<DocumentReader>(job, Format::kHtml);
}

std::unique_ptr<Reader> ReadXml(Job& job) {
  return std::make_unique<DocumentReader>(job, Format::kXml);
}

std::unique_ptr<Reader> ReadMarkdown(Job& job) {
  return std::make_unique<DocumentReader>(job, Format::kMarkdown);
}

}  // namespace tercuman::client::files
