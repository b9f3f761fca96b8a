#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/kernels/dense.h"
#include "engine/model/workspace.h"

namespace tercuman {

// A low-rank guess at the logits, good enough to say which tokens are worth scoring. The guesses
// are never stored: a sample of them says how good one must be, and each leaves only a bit.
struct Screen {
  static constexpr int kSampleStride = 16;

  Dense reduce;       // (width, rank)
  Dense expand;       // (rank, vocabulary)
  Dense sample;       // Every kSampleStride-th output of `expand`.
  int shortlist = 0;  // About how many tokens pass.

  // Leaves in work.marks the tokens that pass for each state.
  void Mark(const Matrix& states, Workspace& work) const;

  // Sets `tokens` to `always` and to what passed for that row, in order and without repeats.
  void List(int row, std::span<const int32_t> always, Workspace& work,
            std::vector<int32_t>& tokens) const;

  void Visit(Archive& archive) { archive(reduce, expand, sample, shortlist); }
};

}  // namespace tercuman
