#include "engine/kernels/int8_operands.h"

#include <cmath>

#include "engine/kernels/int8_kernels.h"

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
  levels.Resize(RoundUp(rows, kTileRows), depth);
  scales.Reserve(rows);
  if (method == ProductMethod::kNarrowSums) {
    centred.Resize(rows, depth);
    starts.Resize(rows, depth / kBlock);
  } else if (method == ProductMethod::kSparse) {
    nonzero_inputs.Resize(rows, depth);
    nonzero_levels.Resize(rows, depth);
    nonzero_counts.Reserve(rows);
  }
}

void QuantizedRows::Complete(int row, ProductMethod method) {
  const uint8_t* all = levels[row];
  if (method == ProductMethod::kNarrowSums) {
    CentreForNarrowSums(all, levels.columns(), centred[row], starts[row]);
  } else if (method == ProductMethod::kSparse) {
    int32_t* inputs = nonzero_inputs[row];
    uint8_t* kept = nonzero_levels[row];
    int count = FindNonzeros(all, levels.columns(), inputs);
    for (int i = 0; i < count; ++i) kept[i] = all[inputs[i]];
    for (; count % 4 != 0; ++count) inputs[count] = kept[count] = 0;
    nonzero_counts[row] = count;
  }
}

}  // namespace tercuman
