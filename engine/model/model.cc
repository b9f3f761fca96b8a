#include "engine/model/model.h"

#include <algorithm>

namespace tercuman {
namespace {

// Adds the keys and values that a decoder's layer will read. An encoder's were just written. A
// sentence's hypotheses share most of theirs, so the first stands for all.
void ExpectEntries(const Stack::Layer& layer, std::span<const TokenRow> rows, Lookahead& later) {
  if (!layer.cross_attention) return;
  const size_t bytes = layer.self_attention.format.entry_bytes();
  for (const auto side : {&TokenRow::visible, &TokenRow::source}) {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (i > 0 && rows[i].source.data() == rows[i - 1].source.data()) continue;
      for (const std::byte* slot : rows[i].*side)
        later.Add(slot + layer.self_attention.offset, bytes);
    }
  }
}

}  // namespace

void Model::Run(const Stack& stack, std::span<const TokenRow> rows, Workspace& work) const {
  Embed(stack, rows, work.x);
  Lookahead& later = work.dense.later;
  later.Clear();
  ExpectEntries(stack.layers.front(), rows, later);
  for (size_t i = 0; i < stack.layers.size(); ++i) {
    const Stack::Layer& layer = stack.layers[i];
    layer.self_attention.Apply(rows, stack.relative_bias, work);
    if (layer.cross_attention) layer.cross_attention->Apply(rows, work);
    // No sooner, or the cache would lose them again.
    later.Clear();
    layer.feed_forward.residual.output.Expect(later);
    if (i + 1 < stack.layers.size()) ExpectEntries(stack.layers[i + 1], rows, later);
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
