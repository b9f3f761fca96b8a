#include "engine/text/draft.h"

#include <algorithm>
#include <iterator>

namespace tercuman::text {
namespace {

Draft WordsOf(std::string_view text, Range source) {
  Draft words;
  size_t end = 0;
  for (const Range word : SplitWords(text)) {
    words.push_back({std::string(Range{end, word.begin}.In(text)),
                     std::string(word.In(text)),
                     {{source, 1}},
                     true});
    end = word.end;
  }
  return words;
}

}  // namespace

float Word::ShareIn(Range source) const {
  float share = 0;
  for (const Link& link : links) share += link.source.Overlaps(source) ? link.share : 0;
  return share;
}

const Span* SpanOf(const Sentence& sentence, const Word& word) {
  if (!word.is_object()) return nullptr;
  return &*std::ranges::lower_bound(sentence.spans, word.links[0].source.begin, {}, &Span::offset);
}

Draft FixedWords(const Sentence& sentence, Range range) {
  const auto span = std::ranges::lower_bound(sentence.spans, range.begin, {}, &Span::offset);
  const bool is_term =
      span != sentence.spans.end() && span->range() == range && span->kind == Span::Kind::kTerm;
  return WordsOf(is_term ? span->replacement : range.In(sentence.text), range);
}

Draft CopyWords(const Sentence& sentence, Range range) {
  Draft draft;
  size_t end = range.begin;
  for (Range word : SplitWords(range.In(sentence.text))) {
    word = word.Shifted(range.begin);
    Draft words = FixedWords(sentence, word);
    words.front().space = Range{end, word.begin}.In(sentence.text);
    words.front().fixed = word.In(sentence.text) == kObjectText;
    std::ranges::move(words, std::back_inserter(draft));
    end = word.end;
  }
  return draft;
}

size_t BoundaryFor(const Draft& draft, Range gap) {
  // The words on either side count most. The order of all the others breaks ties.
  constexpr float kOrderWeight = 0.1F;
  const Range before = {gap.begin - std::min<size_t>(gap.begin, 2), gap.begin};
  const Range after = {gap.end, gap.end + 2};
  size_t best = 0;
  float best_score = -1;
  float order = 0;
  for (size_t at = 0; at <= draft.size(); ++at) {
    float score = 0;
    if (at > 0) {
      order += 2 * draft[at - 1].ShareIn({0, gap.begin}) - 1;
      score += draft[at - 1].ShareIn(before);
    }
    if (at < draft.size()) score += draft[at].ShareIn(after);
    score += kOrderWeight * order;
    const bool inside_term = at > 0 && at < draft.size() && draft[at - 1].fixed &&
                             draft[at].fixed &&
                             draft[at - 1].links[0].source == draft[at].links[0].source;
    if (score > best_score && !inside_term) {
      best = at;
      best_score = score;
    }
  }
  return best;
}

Range FreeRunFor(const Draft& draft, Range source) {
  Range best;
  float best_sum = 0;
  size_t begin = 0;
  float sum = 0;
  for (size_t at = 0; at < draft.size(); ++at) {
    sum += draft[at].ShareIn(source) - kBelongs;
    if (sum <= 0 || draft[at].fixed) {
      begin = at + 1;
      sum = 0;
    } else if (sum > best_sum && !IsPunctuation(CharAt(draft[at].text, 0))) {
      best = {begin, at + 1};
      best_sum = sum;
    }
  }
  return best;
}

void ReplaceWords(Draft& draft, Range run, Draft words) {
  const size_t end = run.begin + words.size();
  if (!words.empty()) {
    words.front().space = !run.empty() ? draft[run.begin].space : run.begin > 0 ? " " : "";
  } else if (run.end < draft.size() && draft[run.end].is_spaced()) {
    draft[run.end].space = draft[run.begin].space;
  }
  const auto at = draft.erase(draft.begin() + run.begin, draft.begin() + run.end);
  draft.insert(at, std::make_move_iterator(words.begin()), std::make_move_iterator(words.end()));
  if (end == 0 && !draft.empty()) draft.front().space.clear();
  if (end > 0 && end < draft.size() && draft[end].space.empty() && draft[end].is_spaced() &&
      draft[end - 1].is_spaced()) {
    draft[end].space = " ";
  }
}

std::string JoinWords(const Draft& draft) {
  std::string text;
  for (const Word& word : draft) text.append(word.space).append(word.text);
  return text;
}

}  // namespace tercuman::text
