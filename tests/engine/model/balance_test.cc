#include "engine/preparation/balance.h"

#include <cmath>

#include "engine/kernels/dense.h"
#include "tests/engine/kernels/each_instruction_set.h"

namespace tercuman {
namespace {

constexpr int kInputs = 200;
constexpr int kOutputs = 50;

// As in real models: some inputs are huge and have tiny weights, and some have a large mean.
Matrix Inputs(unsigned seed, bool sparse) {
  Matrix x = RandomMatrix(100, kInputs, seed);
  for (int i = 0; i < x.rows(); ++i) {
    for (int k = 0; k < kInputs; ++k) {
      if (sparse) x[i][k] = std::max(x[i][k] - 1, 0.F);
      if (k % 50 == 0) x[i][k] *= 100;
      if (k % 50 == 1 && !sparse) x[i][k] += 50;
    }
  }
  return x;
}

FoldedWeights Weights() {
  const Matrix random = RandomMatrix(1, kOutputs * kInputs, 1, 0.07F);
  FoldedWeights weights{
      {random[0], random[0] + random.columns()}, std::vector(kOutputs, 1.F), kInputs};
  for (size_t i = 0; i < weights.columns.size(); i += 50) weights.columns[i] /= 100;
  return weights;
}

double ErrorOf(const FoldedWeights& weights, Affine balance, const Matrix& x, bool sparse) {
  const FoldedWeights plain = Weights();
  const Matrix truth =
      Dense::FromColumns(plain.columns, kInputs, plain.bias, {.precision = Precision::kFloat32})(x)
          .value();
  const Matrix y = Dense::FromColumns(weights.columns, kInputs, weights.bias,
                                      {.sparse_input = sparse}, std::move(balance))(x)
                       .value();
  double squares = 0;
  for (int i = 0; i < y.rows(); ++i) {
    for (int j = 0; j < kOutputs; ++j) squares += std::pow(y[i][j] - truth[i][j], 2);
  }
  return std::sqrt(squares / (y.rows() * kOutputs));
}

TEST(Balance, KeepsTheLayersResultAndCutsItsErrorOnNewInputs) {
  for (const bool sparse : {false, true}) {
    InputProfile profile;
    profile.Add(Inputs(2, sparse), {});
    EXPECT_NEAR(profile.nonzero_share(), sparse ? 0.16 : 1, 0.01);
    FoldedWeights weights = Weights();
    const double before = ErrorOf(weights, {}, Inputs(3, sparse), sparse);
    Affine balance = Balance(profile, sparse, weights);
    const double after = ErrorOf(weights, std::move(balance), Inputs(3, sparse), sparse);
    EXPECT_LT(after, 0.03);
    EXPECT_LT(after, before / 5);
  }
}

TEST(Balance, InputsThatWereSilentInRehearsalStillWork) {
  for (const int heard : {0, 20, kInputs - 20}) {
    Matrix x = RandomMatrix(100, kInputs, 2);
    for (int i = 0; i < x.rows(); ++i) std::fill(x[i] + heard, x[i] + kInputs, 0.F);
    InputProfile profile;
    profile.Add(x, {});
    FoldedWeights weights = Weights();
    Affine balance = Balance(profile, false, weights);
    EXPECT_LT(ErrorOf(weights, std::move(balance), RandomMatrix(100, kInputs, 3), false), 0.05)
        << heard;
  }
}

}  // namespace
}  // namespace tercuman
