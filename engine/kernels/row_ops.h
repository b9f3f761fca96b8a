#pragma once

// The passes over one row that come before and after a product.

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "engine/kernels/activation.h"
#include "engine/kernels/archive.h"
#include "engine/kernels/matrix.h"

namespace tercuman {

// A norm without its gain and bias.
struct Normalization {
  enum class Kind { kNone, kLayer, kRootMeanSquare };
  Kind kind = Kind::kNone;
  float epsilon = 0;
};

// x * gain + shift, for each value of a row. It changes nothing if it is empty.
struct Affine {
  Array<float> gain;  // Whole blocks, padded with zeros.
  Array<float> shift;

  static Affine Of(std::span<const float> gain, std::span<const float> shift) {
    if (gain.empty()) return {};
    const size_t padded = RoundUp(gain.size(), kBlock);
    return {Array<float>::Of(gain, padded), Array<float>::Of(shift, padded)};
  }
  void Visit(Archive& archive) { archive(gain, shift); }
};

// Writes `size` values, normalized and put through `then`, and zeros up to a whole block. `out` may
// be `in`.
void Normalize(const float* in, int size, Normalization normalization, float* out,
               const Affine& then = {});

// Multiplies each run of RotationWidth(size) values by the Hadamard matrix H, for which H H is that
// width times I. That spreads an outlier over its run, so that the row loses less when it is
// quantized.
void Rotate(float* x, int size);
constexpr int RotationWidth(int size) { return std::gcd(size, 8 * kBlock); }

// Activations have seven bits, so that two products never saturate 16 bits.
inline constexpr int kLargestActivation = 127;
inline constexpr int kZeroActivation = 64;  // In a row that has both signs.

// A block has two lanes: the first pair of every four values, and the second. A lane's products are
// summed in 16 bits. By the Cauchy-Schwarz inequality that sum is at most the product of the two
// sides' Euclidean lengths, so each side is quantized to stay within its limit.
inline constexpr int kLongestActivationLane = 144;
inline constexpr int kLongestWeightLane = INT16_MAX / kLongestActivationLane;

// A quantized value q stands for q * step + low.
struct RowScale {
  float step;
  float low;
};

// `size` is whole blocks.
RowScale QuantizeSigned(const float* x, int size, uint8_t* out);
RowScale QuantizeNonnegative(const float* x, int size, uint8_t* out);

// The step at which no value is over `largest` steps, and no lane is longer than `longest_lane`
// steps however its values are rounded.
float StepFor(const float* x, int size, int largest, int longest_lane);

// How a layer's result meets what the output holds.
enum class Combine { kReplace, kAdd, kMultiply };

// From a tile of sums to the layer's output. Pointers are to the tile's first row and column.
struct TileEnd {
  int rows;
  int columns;  // Whole blocks.
  const float* bias;
  Activation activation;
  Combine combine;
  float* out;
  size_t out_stride;
};

// The scales of a tile of integer sums: column j's weights are integers times step[j], and their
// real sum is total[j].
struct TileScales {
  const RowScale* rows;
  const float* step;
  const float* total;
};

void FinishTile(const float* sums, size_t stride, const TileEnd& end);
void FinishTile(const int32_t* sums, size_t stride, const TileScales& scales, const TileEnd& end);

// From a tile of sums to a bit for each output: whether it reaches its row's level.
struct TileMarks {
  int rows;
  int columns;  // Whole blocks.
  const float* bias;
  const float* levels;  // For each row.
  uint64_t* out;        // A word for each block.
  size_t out_stride;
};

void MarkTile(const int32_t* sums, size_t stride, const TileScales& scales, const TileMarks& marks);

}  // namespace tercuman
