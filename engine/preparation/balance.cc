#include "engine/preparation/balance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tercuman {
namespace {

// Adds a share of the median to each, so that an input that was quiet in rehearsal, but may not be
// in use, is not made much louder than the usual one. Silent inputs have no part in the median.
void Raise(std::vector<double>& powers, double share) {
  std::vector<double> heard = powers;
  std::erase(heard, 0.0);
  std::ranges::sort(heard);
  const double floor = heard.empty() ? 1 : share * heard[heard.size() / 2] + 1e-8 * heard.back();
  for (double& power : powers) power += floor;
}

}  // namespace

void InputProfile::Add(const Matrix& x, Normalization normalization) {
  const int width = x.columns();
  sums_.resize(width);
  squares_.resize(width);
  std::vector<float> row(RoundUp(width, kBlock));
  for (int i = 0; i < x.rows(); ++i, ++rows_) {
    Normalize(x[i], width, normalization, row.data());
    nonzeros_ += row.size() - std::ranges::count(row, 0.F);
    for (int k = 0; k < width; ++k) {
      sums_[k] += row[k];
      squares_[k] += row[k] * row[k];
    }
  }
}

// Rounding either side adds an error in proportion to the product of the two sides' total powers.
// That is least when each input has the same power as its weights.
Affine Balance(const InputProfile& profile, bool keep_zeros, FoldedWeights& weights) {
  if (profile.empty()) return {};
  const int inputs = weights.inputs;
  std::vector<float> means(inputs);
  std::vector<double> input_powers(inputs);
  for (int k = 0; k < inputs; ++k) {
    if (!keep_zeros) means[k] = static_cast<float>(profile.mean(k));
    input_powers[k] = std::max(profile.mean_square(k) - means[k] * means[k], 0.0);
  }
  std::vector<double> weight_powers(inputs);
  for (size_t j = 0; j < weights.bias.size(); ++j) {
    const float* column = &weights.columns[j * inputs];
    for (int k = 0; k < inputs; ++k) weight_powers[k] += column[k] * column[k];
  }
  Raise(input_powers, 0.25);
  Raise(weight_powers, 1e-4);

  std::vector<float> gain(inputs);
  std::vector<float> shift(inputs);
  for (int k = 0; k < inputs; ++k) {
    gain[k] = static_cast<float>(std::pow(weight_powers[k] / input_powers[k], 0.25));
    shift[k] = -means[k] * gain[k];
  }
  for (size_t j = 0; j < weights.bias.size(); ++j) {
    float* column = &weights.columns[j * inputs];
    weights.bias[j] += std::transform_reduce(means.begin(), means.end(), column, 0.0);
    for (int k = 0; k < inputs; ++k) column[k] /= gain[k];
  }
  return Affine::Of(gain, shift);
}

}  // namespace tercuman
