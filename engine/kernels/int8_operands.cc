#include "engine/kernels/int8_operands.h"

#include <algorithm>
#include <cmath>

#include "engine/kernels/int8_kernels.h"
#include "engine/kernels/selection.h"

namespace tercuman {

float QuantizeColumn(std::span<const float> weights, int8_t* out) {
  const float step =
      StepFor(weights.data(), static_cast<int>(weights.size()), INT8_MAX, kLongestWeightLane);
  const float scale = 1 / step;
  for (const float weight : weights) {
    *out++ = static_cast<int8_t>(weight * scale + std::copysign(0.5F, weight));
  }
  return step;
}

void QuantizedRows::Resize(int rows, int depth, ProductMethod method) {
  scales.Reserve(rows);
  if (method == ProductMethod::kSparse) {
    nonzero_inputs.Resize(rows, depth);
    nonzero_levels.Resize(rows, depth);
    nonzero_counts.Reserve(rows);
    return;
  }
  levels.Resize(RoundUp(rows, kTileRows), depth);
  if (method == ProductMethod::kNarrowSums) {
    centred.Resize(rows, depth);
    starts.Resize(rows, depth / kBlock);
  }
}

void QuantizedRows::Complete(int row, ProductMethod method) {
  if (method != ProductMethod::kNarrowSums) return;
  CentreForNarrowSums(levels[row], levels.columns(), centred[row], starts[row]);
}

void QuantizedRows::SetSparse(int row, std::span<const float> x, const Array<float>& gain) {
  thread_local Array<float> buffer;
  int32_t* inputs = nonzero_inputs[row];
  uint8_t* kept = nonzero_levels[row];
  const int found = ListPositive(x, inputs);
  const int padded = RoundUp(found, kBlock);
  float* values = buffer.Reserve(padded);
  for (int i = 0; i < found; ++i) values[i] = x[inputs[i]] * (gain.empty() ? 1 : gain[inputs[i]]);
  std::fill(values + found, values + padded, 0.F);
  scales[row] = QuantizeNonnegative(values, padded, kept);

  // Some round to zero.
  int count = 0;
  for (int i = 0; i < found; ++i) {
    const uint8_t level = kept[i];
    inputs[count] = inputs[i];
    kept[count] = level;
    count += static_cast<int>(level != 0);
  }
  for (; count % 4 != 0; ++count) inputs[count] = kept[count] = 0;
  nonzero_counts[row] = count;
}

}  // namespace tercuman
