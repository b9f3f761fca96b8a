#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "engine/checkpoint/checkpoint.h"
#include "engine/model/model.h"
#include "engine/preparation/balance.h"

namespace tercuman {

struct AssembleOptions {
  Precision precision = Precision::kInt8;

  // By DenseOptions::id, from running an earlier assembly. With none, no layer is balanced or
  // sparse.
  std::span<const InputProfile> profiles;
};

// Builds a model with no screen and no alignment heads. It holds one layer's floats at a time.
absl::StatusOr<Model> Assemble(const Checkpoint& checkpoint, const AssembleOptions& options);

// The output projection, which a screen is fitted to.
absl::StatusOr<FoldedWeights> ReadProjection(const Checkpoint& checkpoint);

}  // namespace tercuman
