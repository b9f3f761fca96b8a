#include "engine/model/model.h"

#include <algorithm>

namespace tercuman {

void Model::Run(const Stack& stack, std::span<const TokenRow> rows, Workspace& work) const {
  Embed(stack, rows, work.x);
  for (const Stack::Layer& layer : stack.layers) {
    layer.self_attention.Apply(rows, stack.relative_bias, work);
    if (layer.cross_attention) layer.cross_attention->Apply(rows, work);
    layer.feed_forward.Apply(work);
  }
}

void Model::Encode(std::span<const TokenRow> rows, Workspace& work) const {
  Run(encoder, rows, work);
  for (const Stack::Layer& layer : decoder.layers) {
    if (layer.cross_attention) layer.cross_attention->Remember(rows, work);
  }
}

void Model::Decode(std::span<const TokenRow> rows, Workspace& work) const {
  Run(decoder, rows, work);
}

void Model::Embed(const Stack& stack, std::span<const TokenRow> rows, Matrix& x) const {
  const int width = architecture.width;
  const Embedding& embedding = stack.embedding.empty() ? encoder.embedding : stack.embedding;
  x.Resize(static_cast<int>(rows.size()), width);
  for (int i = 0; i < x.rows(); ++i) {
    embedding.Look(rows[i].token, architecture.embedding_scale, x[i]);
    if (stack.positions.empty()) continue;
    const float* position = &stack.positions[static_cast<size_t>(rows[i].position) * width];
    std::transform(x[i], x[i] + width, position, x[i], std::plus());
  }
  if (stack.embedding_norm) stack.embedding_norm->Apply(x);
}

}  // namespace tercuman
