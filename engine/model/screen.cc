#include "engine/model/screen.h"

#include <bit>

#include "engine/kernels/selection.h"

namespace tercuman {

void Screen::Mark(const Matrix& states, Workspace& work) const {
  reduce.Apply(states, work.projected, work.dense);
  sample.Apply(work.projected, work.scores, work.dense);
  work.levels.resize(states.rows());
  for (int i = 0; i < states.rows(); ++i) {
    work.levels[i] =
        LevelFor(std::span(work.scores[i], sample.outputs()), shortlist / kSampleStride);
  }
  expand.Mark(work.projected, work.levels, work.marks, work.dense);
}

void Screen::List(int row, std::span<const int32_t> always, Workspace& work,
                  std::vector<int32_t>& tokens) const {
  uint64_t* words = work.marks[row];
  for (const int32_t token : always) words[token / kBlock] |= uint64_t{1} << token % kBlock;
  tokens.clear();
  for (int word = 0; word < work.marks.columns(); ++word) {
    for (uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
      tokens.push_back(word * kBlock + std::countr_zero(bits));
    }
  }
  while (!tokens.empty() && tokens.back() >= expand.outputs()) tokens.pop_back();
}

}  // namespace tercuman
