#include "engine/text/split_passage.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "engine/text/clauses.h"
#include "engine/text/lexicon.h"
#include "engine/text/sentences.h"

namespace tercuman::text {
namespace {

// A close looks past this many opens that were never closed.
constexpr size_t kMostUnclosed = 8;

void PairMarks(std::vector<Mark>& marks, std::string_view source) {
  std::vector<int> open;
  for (int index = 0; index < std::ssize(marks); ++index) {
    if (marks[index].kind == Mark::Kind::kOpen) open.push_back(index);
    if (marks[index].kind != Mark::Kind::kClose) continue;
    for (size_t back = 1; back <= std::min(open.size(), kMostUnclosed); ++back) {
      const int other = open[open.size() - back];
      if (!absl::EqualsIgnoreCase(marks[other].name.In(source), marks[index].name.In(source))) {
        continue;
      }
      marks[other].partner = index;
      marks[index].partner = other;
      open.resize(open.size() - back);
      break;
    }
  }
}

std::span<const Span> SpansIn(const Passage& passage, Range range) {
  return {std::ranges::lower_bound(passage.spans, range.begin, {}, &Span::offset),
          std::ranges::lower_bound(passage.spans, range.end, {}, &Span::offset)};
}

// Models lose what comes after the full stop, and rewrite what comes before the first word.
Range TrimOrnaments(const Passage& passage, Range range, std::string_view language) {
  const std::string_view text = passage.text;
  range = Trim(text, {range.begin + ListMarkerSize(range.In(text), language), range.end});
  std::span<const Span> spans = SpansIn(passage, range);
  while (!spans.empty() && spans.front().kind == Span::Kind::kDecoration &&
         spans.front().offset == range.begin) {
    range = Trim(text, {spans.front().range().end, range.end});
    spans = spans.subspan(1);
  }
  while (!spans.empty() && spans.back().kind == Span::Kind::kDecoration &&
         spans.back().range().end == range.end) {
    range = Trim(text, {range.begin, spans.back().offset});
    spans = spans.first(spans.size() - 1);
  }
  return range;
}

// In chat an emoji does for a full stop, and a model would drop one of the two sentences. It must
// have a few words on each side and a capital after it, and not follow a word like "the".
std::vector<Range> SplitAtOrnaments(const Passage& passage, Range range,
                                    std::string_view language) {
  const std::string_view text = passage.text;
  std::vector<Range> parts;
  for (const Span& span : SpansIn(passage, range)) {
    if (span.kind != Span::Kind::kDecoration) continue;
    const std::string_view before = Trim(text, {range.begin, span.offset}).In(text);
    const Range after = Trim(text, {span.range().end, range.end});
    const size_t space = before.rfind(' ');
    if (space == before.npos || !IsUpper(CharAt(text, after.begin)) ||
        !absl::StrContains(after.In(text), ' ') ||
        IsCommonWord(before.substr(space + 1), language)) {
      continue;
    }
    parts.push_back({range.begin, span.range().end});
    range = after;
  }
  parts.push_back(range);
  return parts;
}

// What is given to the model in one piece, with any ornaments.
std::vector<Range> PartsOf(const Passage& passage, Range sentence, std::string_view language) {
  std::vector<Range> parts;
  for (const Range clause : SplitIntoClauses(passage.text, sentence, language, kMaxSentenceBytes)) {
    std::ranges::copy(SplitAtOrnaments(passage, clause, language), std::back_inserter(parts));
  }
  return parts;
}

// The indexes of the marks of the sentence at `range`: those inside its `source`, and those at its
// ends whose partners are inside. None is before `first_free`.
Range MarksOf(const std::vector<Mark>& marks, Range range, Range source, size_t first_free) {
  const auto first_from = [&](size_t offset) -> size_t {
    const auto found = std::ranges::partition_point(
        marks, [&](const Mark& mark) { return mark.source.begin < offset; });
    return std::max<size_t>(first_free, found - marks.begin());
  };
  const Range inside = {first_from(source.begin), first_from(source.end)};
  const auto pairs_inside = [&](size_t index) {
    const int partner = marks[index].partner;
    return partner >= 0 && inside.Contains(Range{0, 1}.Shifted(partner));
  };
  Range taken = inside;
  for (size_t i = inside.begin; i > first_free && marks[i - 1].offset == range.begin; --i) {
    if (pairs_inside(i - 1)) taken.begin = i - 1;
  }
  for (size_t i = inside.end; i < marks.size() && marks[i].offset == range.end; ++i) {
    if (pairs_inside(i)) taken.end = i + 1;
  }
  return taken;
}

Sentence Slice(const Passage& passage, Range range, size_t& first_free_mark) {
  Sentence sentence = {{passage.syntax, std::string(range.In(passage.text))},
                       passage.origin.ToSource(range)};
  sentence.origin.AppendFrom(passage.origin, range);
  for (const Span& span : SpansIn(passage, range)) {
    sentence.spans.push_back(span);
    sentence.spans.back().offset -= range.begin;
  }
  const Range taken = MarksOf(passage.marks, range, sentence.source, first_free_mark);
  first_free_mark = taken.end;
  for (size_t index = taken.begin; index < taken.end; ++index) {
    Mark mark = passage.marks[index];
    mark.offset -= range.begin;
    const bool paired = mark.partner >= 0 && taken.Contains(Range{0, 1}.Shifted(mark.partner));
    mark.partner = paired ? mark.partner - static_cast<int>(taken.begin) : -1;
    sentence.source = {std::min(sentence.source.begin, mark.source.begin),
                       std::max(sentence.source.end, mark.source.end)};
    sentence.marks.push_back(mark);
  }
  return sentence;
}

}  // namespace

void SplitPassage(Passage passage, std::string_view source, std::string_view language, size_t limit,
                  std::vector<Sentence>& sentences) {
  PairMarks(passage.marks, source);
  const std::string_view text = passage.text;
  size_t first_free_mark = 0;
  for (const Range whole : SplitSentences(text, language)) {
    for (const Range part : PartsOf(passage, whole, language)) {
      const Range range = TrimOrnaments(passage, part, language);
      const bool has_term =
          std::ranges::count(SpansIn(passage, range), Span::Kind::kTerm, &Span::kind) > 0;
      if (!has_term && !HasLetter(range.In(text))) continue;
      if (sentences.size() > limit) return;
      Sentence& sentence = sentences.emplace_back(Slice(passage, range, first_free_mark));
      sentence.touches_next = range.end < text.size() && !IsSpace(CharAt(text, range.end));
      if (CharAt(text, range.end) == ' ' && IsLetter(CharAt(text, range.end + 1))) {
        const size_t end = sentence.source.end;
        sentence.spaces_after = SkipWhile(source, end, [](char32_t c) { return c == ' '; }) - end;
      }
    }
  }
}

}  // namespace tercuman::text
