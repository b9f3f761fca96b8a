#include "engine/model/screen.h"

#include <algorithm>

#include "engine/kernels/selection.h"

namespace tercuman {

int Screen::LongestShortlist() const {
  return std::ranges::max_element(shortlists, {}, &Shortlist::length)->length;
}

int Screen::ShortlistFor(std::span<const int32_t> source, std::span<const int32_t> target) const {
  const auto starts = [](std::span<const int32_t> tokens, const Array<int32_t>& prefix) {
    return tokens.size() >= prefix.size() &&
           std::equal(prefix.data(), prefix.data() + prefix.size(), tokens.begin());
  };
  for (const Shortlist& list : shortlists) {
    if (starts(source, list.source_prefix) && starts(target, list.target_prefix))
      return list.length;
  }
  return LongestShortlist();
}

void Screen::Mark(const Matrix& states, absl::FunctionRef<int(int)> length, Workspace& work) const {
  reduce.Apply(states, work.projected, work.dense);
  sample.Apply(work.projected, work.scores, work.dense);
  work.levels.resize(states.rows());
  for (int i = 0; i < states.rows(); ++i) {
    work.levels[i] =
        LevelFor(std::span(work.scores[i], sample.outputs()), length(i) / kSampleStride);
  }
  expand.Mark(work.projected, work.levels, work.marks, work.dense);
}

std::span<const int32_t> Screen::List(int row, std::span<const int32_t> always,
                                      Workspace& work) const {
  thread_local Array<int32_t> buffer;
  const std::span words(work.marks[row], work.marks.columns());
  for (const int32_t token : always) words[token / kBlock] |= uint64_t{1} << token % kBlock;
  int32_t* tokens = buffer.Reserve(words.size() * kBlock + kListSlack);
  size_t count = ListBits(words, tokens);
  while (count > 0 && tokens[count - 1] >= expand.outputs()) --count;
  return {tokens, count};
}

}  // namespace tercuman
