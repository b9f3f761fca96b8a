#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/checkpoint/architecture.h"
#include "engine/model/embedding.h"
#include "engine/model/projection.h"
#include "engine/model/sublayers.h"

namespace tercuman {

// The encoder or the decoder. Only the decoder's layers have cross-attention.
struct Stack {
  struct Layer {
    SelfAttention self_attention;
    std::optional<CrossAttention> cross_attention;
    FeedForward feed_forward;

    void Visit(Archive& archive) { archive(self_attention, cross_attention, feed_forward); }
  };

  Embedding embedding;     // The decoder's is empty if it shares the encoder's.
  Array<float> positions;  // (max_positions, width), or empty.
  std::optional<Norm> embedding_norm;
  RelativeBias relative_bias;
  std::vector<Layer> layers;

  void Visit(Archive& archive) {
    archive(embedding, positions, embedding_norm, relative_bias, layers);
  }
};

// An encoder-decoder Transformer's weights. Once it is shared it is immutable and thread-safe.
class Model {
 public:
  explicit Model(Architecture shape) : architecture(std::move(shape)) {}

  // Runs the encoder on whole sentences, and leaves in their slots what the decoder attends to.
  void Encode(std::span<const TokenRow> rows, Workspace& work) const;

  // Runs the decoder, fills each row's own slot, and leaves the states in work.x.
  void Decode(std::span<const TokenRow> rows, Workspace& work) const;

  void Visit(Archive& archive) {
    archive(slot_layout, encoder, decoder, projection, alignment_heads);
  }

  Architecture architecture;
  SlotLayout slot_layout;
  Stack encoder;
  Stack decoder;
  Projection projection;
  std::vector<Head> alignment_heads;

 private:
  void Run(const Stack& stack, std::span<const TokenRow> rows, Workspace& work) const;
  void Embed(const Stack& stack, std::span<const TokenRow> rows, Matrix& x) const;
};

}  // namespace tercuman
