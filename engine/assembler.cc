#include "engine/assembler.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

namespace tercuman {
namespace {

// A model is often surest of its loops and copies, so a warning has to count against the score.
constexpr double kWarnedFactor = 0.5;

// An edit is decided by the first sentences of its cause, so that a stream need not wait for all of
// a page to begin with its `lang`.
constexpr size_t kMostCauses = 16;

size_t FirstEditAt(const text::Document& document, size_t offset) {
  const auto found = std::ranges::partition_point(
      document.edits, [&](const text::Edit& edit) { return edit.source.begin < offset; });
  return found - document.edits.begin();
}

}  // namespace

Assembler::Assembler(std::string_view source, const text::Document& document,
                     std::span<const SentenceResult> results)
    : source_(source), document_(document), sentences_(document.sentences), results_(results) {
  if (document.edits.empty()) return;
  for (const text::Sentence& sentence : sentences_) {
    reach_.push_back(std::max(reach_.empty() ? 0 : reach_.back(), sentence.source.end));
  }
  for (const text::Edit& edit : document.edits) {
    needed_.push_back(std::max(needed_.empty() ? 0 : needed_.back(), CausesOf(edit).end));
  }
}

void Assembler::Tally::Add(const SentenceResult& result) {
  log_probability += result.log_probability;
  scored_tokens += result.scored_tokens;
  warnings.Add(result.rendering.warnings);
}

void Assembler::Tally::WriteTo(Translation& translation) const {
  double score = scored_tokens == 0 ? 1 : std::min(std::exp(log_probability / scored_tokens), 1.0);
  warnings.ForEach([&](Warning warning) {
    translation.warnings.push_back(warning);
    if (warning != Warning::kCut) score *= kWarnedFactor;
  });
  translation.log_probability = log_probability;
  translation.scored_tokens = scored_tokens;
  translation.score = std::max(static_cast<float>(score), std::numeric_limits<float>::min());
}

size_t Assembler::FirstAt(size_t offset, size_t from) const {
  const auto found = std::ranges::partition_point(
      sentences_.subspan(from),
      [&](const text::Sentence& sentence) { return sentence.source.begin < offset; });
  return found - sentences_.begin();
}

size_t Assembler::EndOfPiece() const {
  return next_ == sentences_.size() ? next_ : FirstAt(sentences_[next_].source.end, next_ + 1);
}

size_t Assembler::SentencesNeeded() const {
  const size_t end = EndOfPiece();
  if (end == sentences_.size()) return end;
  const size_t edits = FirstEditAt(document_, sentences_[next_].source.end);
  return edits == 0 ? end : std::max(end, needed_[edits - 1]);
}

text::Range Assembler::CausesOf(const text::Edit& edit) const {
  const size_t first = std::ranges::upper_bound(reach_, edit.cause.begin) - reach_.begin();
  return {first, std::min(FirstAt(edit.cause.end, first), first + kMostCauses)};
}

bool Assembler::IsDue(const text::Edit& edit) const {
  if (!edit.unless_after.empty() && whole_.text.ends_with(edit.unless_after.In(source_))) {
    return false;
  }
  const text::Range causes = CausesOf(edit);
  return std::ranges::any_of(results_.subspan(causes.begin, causes.size()),
                             [](const SentenceResult& one) { return one.rendering.changed; });
}

void Assembler::Copy(text::Range range) {
  for (const text::Edit& edit :
       std::span(document_.edits).subspan(FirstEditAt(document_, range.begin))) {
    if (edit.source.begin >= range.end) break;
    if (!range.Contains(edit.source)) continue;
    whole_.text += text::Range{range.begin, edit.source.begin}.In(source_);
    whole_.text += IsDue(edit) ? std::string_view(edit.text) : edit.source.In(source_);
    range.begin = edit.source.end;
  }
  whole_.text += range.In(source_);
}

size_t Assembler::WriteSentence(size_t index) {
  const text::Rendering& rendering = results_[index].rendering;
  for (const text::Fragment& fragment : rendering.fragments) {
    const size_t begin = whole_.text.size();
    const size_t alignments = whole_.alignments.size();
    whole_.text += fragment.text;
    WriteSource(fragment.copied, index + 1);
    // A span with sentences inside it is aligned by their words.
    if (!fragment.aligned_to.empty() && whole_.alignments.size() == alignments) {
      whole_.alignments.push_back(
          {fragment.aligned_to.begin, fragment.aligned_to.end, begin, whole_.text.size()});
    }
  }
  return rendering.source_end;
}

void Assembler::WriteSource(text::Range range, size_t first_sentence) {
  while (!range.empty()) {
    const size_t inner = FirstAt(range.begin, first_sentence);
    const bool has_inner = inner < sentences_.size() && range.Contains(sentences_[inner].source);
    Copy({range.begin, has_inner ? sentences_[inner].source.begin : range.end});
    range.begin = has_inner ? std::min(WriteSentence(inner), range.end) : range.end;
  }
}

Translation Assembler::NextPiece() {
  const size_t text_begin = whole_.text.size();
  const size_t alignments_begin = whole_.alignments.size();
  Tally tally;
  if (next_ < sentences_.size()) {
    Copy({copied_, sentences_[next_].source.begin});
    copied_ = WriteSentence(next_);
    for (const size_t end = EndOfPiece(); next_ < end; ++next_) {
      tally.Add(results_[next_]);
      tally_.Add(results_[next_]);
    }
  }
  finished_ = next_ == sentences_.size();
  if (finished_) Copy({copied_, source_.size()});
  Translation piece = {
      .text = whole_.text.substr(text_begin),
      .alignments = {whole_.alignments.begin() + alignments_begin, whole_.alignments.end()}};
  tally.WriteTo(piece);
  return piece;
}

std::vector<Alternative> Assembler::Alternatives() const {
  std::vector<Alternative> alternatives;
  for (size_t rank = 0;; ++rank) {
    const auto has_rank = [&](const SentenceResult& one) { return rank < one.alternatives.size(); };
    if (std::ranges::none_of(results_, has_rank)) break;
    std::vector<SentenceResult> chosen;
    chosen.reserve(results_.size());
    for (const SentenceResult& result : results_) {
      const SentenceResult& one = has_rank(result) ? result.alternatives[rank] : result;
      chosen.push_back({one.rendering, one.log_probability, one.scored_tokens});
    }
    Assembler assembler(source_, document_, chosen);
    while (!assembler.finished()) assembler.NextPiece();
    Translation other = assembler.TakeWhole();
    if (other.text != whole_.text &&
        std::ranges::count(alternatives, other.text, &Alternative::text) == 0) {
      alternatives.push_back({std::move(other.text), other.score, std::move(other.warnings)});
    }
  }
  std::ranges::stable_sort(alternatives, std::greater(), &Alternative::score);
  return alternatives;
}

Translation Assembler::TakeWhole() {
  whole_.alternatives = Alternatives();
  tally_.WriteTo(whole_);
  return std::move(whole_);
}

}  // namespace tercuman
