#pragma once

#include <cstdint>
#include <vector>

#include "engine/kernels/matrix.h"
#include "engine/preparation/folded_weights.h"

namespace tercuman {

// What one dense layer's inputs were like, after their norm.
class InputProfile {
 public:
  void Add(const Matrix& x, Normalization normalization);

  bool empty() const { return rows_ == 0; }
  double mean(int input) const { return sums_[input] / rows_; }
  double mean_square(int input) const { return squares_[input] / rows_; }
  double nonzero_share() const { return nonzeros_ / (rows_ * sums_.size()); }

 private:
  double rows_ = 0;
  double nonzeros_ = 0;
  std::vector<double> sums_;
  std::vector<double> squares_;
};

// Rewrites a layer, and returns what to do to its inputs first, so that it computes the same and
// loses less to quantization. The inputs' means move into the bias, unless `keep_zeros`. An input
// that is large beside its weights is scaled down and they are scaled up, or the other way round.
Affine Balance(const InputProfile& profile, bool keep_zeros, FoldedWeights& weights);

}  // namespace tercuman
