#pragma once

#include <span>
#include <vector>

#include "engine/preparation/folded_weights.h"

namespace tercuman {

// The best low-rank guesses at a layer's outputs, for inputs that are distributed like a sample.
// They may be off by a constant in each row, which changes no ranking.
class LowRank {
 public:
  // `sample` is (any number, layer.inputs), already normalized. `layer` must outlive this.
  LowRank(const FoldedWeights& layer, std::span<const float> sample);

  // Applied one after the other, these two approximate the layer.
  FoldedWeights Reduce(int rank) const;
  FoldedWeights Expand(int rank) const;

 private:
  const FoldedWeights& layer_;
  std::vector<float> mean_input_;
  std::vector<float> mean_column_;

  // (inputs, inputs): a row for each direction, the most telling first.
  std::vector<float> reduce_;
  std::vector<float> expand_;
};

}  // namespace tercuman
