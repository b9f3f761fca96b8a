#pragma once

// The three sublayers of "Attention Is All You Need". Each adds its result to the residual stream.
//
// Post-norm and pre-norm models run the same code. The stream is always kept as it is before a
// norm, and each norm is folded into the dense layers that read its output. The two differ only in
// what the result is added to: the norm's output (post-norm), or the stream as it is (pre-norm).

#include <optional>
#include <span>

#include "engine/kernels/attention.h"
#include "engine/kernels/dense.h"
#include "engine/model/workspace.h"

namespace tercuman {

struct Norm {
  Normalization normalization;
  Affine affine;

  void Apply(Matrix& x) const;
  void Visit(Archive& archive) { archive(normalization, affine); }
};

// The end of a sublayer: x = x + output(inner), or norm(x) + output(inner).
struct Residual {
  std::optional<Norm> norm;
  Dense output;

  void Add(const Matrix& inner, Workspace& work) const;
  void Visit(Archive& archive) { archive(norm, output); }
};

// T5's bias on attention scores, for each distance from a query to a key.
struct RelativeBias {
  int reach = 0;       // The largest distance.
  Array<float> table;  // (2 * reach + 1, padded heads), or empty.

  // For the keys from position 0.
  const float* For(int query_position) const;
  void Visit(Archive& archive) { archive(reach, table); }
};

struct SelfAttention {
  KeyValueFormat format;
  size_t offset = 0;  // Of this layer's entry in a slot.
  Dense query_key_value;
  Residual residual;

  void Apply(std::span<const TokenRow> rows, const RelativeBias& bias, Workspace& work) const;
  void Visit(Archive& archive) { archive(format, offset, query_key_value, residual); }
};

struct CrossAttention {
  KeyValueFormat format;
  size_t offset = 0;
  int layer = 0;
  Dense query;
  Dense key_value;
  Residual residual;

  // Keeps the keys and values of the encoder's output, once for all hypotheses.
  void Remember(std::span<const TokenRow> source_rows, Workspace& work) const;

  void Apply(std::span<const TokenRow> rows, Workspace& work) const;
  void Visit(Archive& archive) { archive(format, offset, layer, query, key_value, residual); }
};

struct FeedForward {
  Dense activated;
  std::optional<Dense> linear;  // In a gated model, multiplies `activated`.
  Residual residual;

  void Apply(Workspace& work) const;
  void Visit(Archive& archive) { archive(activated, linear, residual); }
};

}  // namespace tercuman
