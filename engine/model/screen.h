#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "engine/kernels/dense.h"
#include "engine/model/workspace.h"

namespace tercuman {

// A low-rank guess at the logits, good enough to say which tokens are worth scoring. The guesses
// are never stored: a sample of them says how good one must be, and each leaves only a bit.
struct Screen {
  static constexpr int kSampleStride = 16;

  // About how many tokens pass when translating with these prefixes. Languages differ in how many
  // they need.
  struct Shortlist {
    Array<int32_t> source_prefix;
    Array<int32_t> target_prefix;
    int length = 0;

    void Visit(Archive& archive) { archive(source_prefix, target_prefix, length); }
  };

  Dense reduce;  // (width, rank)
  Dense expand;  // (rank, vocabulary)
  Dense sample;  // Every kSampleStride-th output of `expand`.
  std::vector<Shortlist> shortlists;

  int LongestShortlist() const;

  // The longest, if no shortlist has the prefixes that these two start with.
  int ShortlistFor(std::span<const int32_t> source, std::span<const int32_t> target) const;

  // Leaves in work.marks the tokens that pass for each state: about `length(row)` of them.
  void Mark(const Matrix& states, absl::FunctionRef<int(int)> length, Workspace& work) const;

  // `always` and what passed for that row, in order and without repeats. The list is valid until
  // this thread's next call.
  std::span<const int32_t> List(int row, std::span<const int32_t> always, Workspace& work) const;

  void Visit(Archive& archive) { archive(reduce, expand, sample, shortlists); }
};

}  // namespace tercuman
