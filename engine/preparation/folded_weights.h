#pragma once

#include <vector>

#include "engine/kernels/row_ops.h"

namespace tercuman {

// A dense layer's values with its input's norm folded in, before they are packed.
struct FoldedWeights {
  std::vector<float> columns;  // (outputs, inputs)
  std::vector<float> bias;
  int inputs = 0;
  Normalization normalization;
};

}  // namespace tercuman
