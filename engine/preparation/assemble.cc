#include "engine/preparation/assemble.h"

#include <cmath>
#include <initializer_list>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tercuman {
namespace {

// T5's bucket for the distance from a query to a key: exact when near, logarithmic when far.
int RelativeBucket(int distance, bool both_ways, int buckets, int max_distance) {
  int first = 0;
  if (both_ways) {
    buckets /= 2;
    if (distance > 0) first = buckets;
  }
  distance = both_ways ? std::abs(distance) : std::max(-distance, 0);
  const int exact = buckets / 2;
  if (distance < exact) return first + distance;
  // In float32, as the models were trained: some distances lie on a bucket's edge.
  const float share = std::log(static_cast<float>(distance) / static_cast<float>(exact)) /
                      static_cast<float>(std::log(static_cast<double>(max_distance) / exact));
  return first + std::min(exact + static_cast<int>(share * (buckets - exact)), buckets - 1);
}

// Keeps the first error, and gives nothing after it, so that the code below reads as a list.
class Assembler {
 public:
  Assembler(const Checkpoint& checkpoint, const AssembleOptions& options)
      : checkpoint_(checkpoint), shape_(checkpoint.architecture()), options_(options) {}

  absl::StatusOr<Model> Build() {
    Model model(shape_);
    model.slot_layout = Layout();
    model.projection.logits = Pack(Projection(), {.choosable = true});
    model.encoder = BuildStack("encoder", shape_.encoder);
    model.decoder = BuildStack("decoder", shape_.decoder);
    if (!status_.ok()) return status_;
    return model;
  }

  FoldedWeights Projection() {
    FoldedWeights weights = Fold(LastNorm("decoder", shape_.decoder), shape_.width,
                                 {{"output", shape_.decoder.vocabulary, shape_.output_scale, 1}});
    if (!status_.ok()) return {};
    for (const int32_t token : shape_.banned_tokens) weights.bias[token] = 10 * kBannedLogit;
    return weights;
  }

  const absl::Status& status() const { return status_; }

 private:
  using MaybeNorm = std::optional<Norm>;

  struct Part {
    std::string name;
    int outputs;
    float scale = 1;
    float bias_scale = 1;
  };

  struct Outputs {
    int first;
    int count;
  };

  bool post_norm() const { return shape_.norm_place == Architecture::NormPlace::kAfterResidual; }

  std::vector<float> Read(const std::string& name, std::initializer_list<int64_t> shape) {
    if (!status_.ok()) return {};
    absl::StatusOr<std::vector<float>> values = checkpoint_.Read(name, shape);
    status_ = values.status();
    return std::move(values).value_or(std::vector<float>());
  }

  std::vector<float> ReadBias(const std::string& owner, int size) {
    const std::string name = owner + ".bias";
    return checkpoint_.Has(name) ? Read(name, {size}) : std::vector<float>();
  }

  Norm ReadNorm(const std::string& name) {
    using enum Normalization::Kind;

    return {
        {shape_.norm == Architecture::Norm::kLayer ? kLayer : kRootMeanSquare, shape_.norm_epsilon},
        Affine::Of(Read(name + ".weight", {shape_.width}), ReadBias(name, shape_.width))};
  }

  // The norm between a stack's residual stream and whatever reads the stack's output.
  Norm LastNorm(const std::string& stack, const Architecture::Stack& size) {
    return ReadNorm(post_norm() ? absl::StrCat(stack, ".", size.layers - 1, ".feed.norm")
                                : stack + ".final_norm");
  }

  // Joins layers that read one input. (n gain + bias) W + b = n (gain W) + (bias W + b).
  FoldedWeights Fold(const MaybeNorm& norm, int inputs, std::initializer_list<Part> parts) {
    FoldedWeights folded{.inputs = inputs};
    if (norm) folded.normalization = norm->normalization;
    for (const Part& part : parts) {
      std::vector<float> columns = Read(part.name + ".weight", {part.outputs, inputs});
      std::vector<float> bias = ReadBias(part.name, part.outputs);
      if (!status_.ok()) return {};
      bias.resize(part.outputs);
      for (size_t j = 0; j < bias.size(); ++j) {
        double shift = bias[j] * part.bias_scale;
        for (int k = 0; k < inputs; ++k) {
          float& weight = columns[j * inputs + k];
          weight *= part.scale;
          if (!norm) continue;
          shift += weight * norm->affine.shift[k];
          weight *= norm->affine.gain[k];
        }
        folded.bias.push_back(static_cast<float>(shift));
      }
      if (folded.columns.empty()) {
        folded.columns = std::move(columns);
      } else {
        folded.columns.insert(folded.columns.end(), columns.begin(), columns.end());
      }
    }
    return folded;
  }

  // With `sparse_input`, the layer is sparse only if its profile says that it pays. The outputs in
  // `keys` may be off by a constant, which no softmax sees, so they lose their bias.
  Dense Pack(FoldedWeights weights, DenseOptions options = {}, Outputs keys = {}) {
    if (!status_.ok()) return {};
    options.precision = options_.precision;
    options.normalization = weights.normalization;
    options.id = layers_++;
    const bool profiled =
        options.precision == Precision::kInt8 && options.id < options_.profiles.size();
    options.sparse_input &=
        profiled && options_.profiles[options.id].nonzero_share() <= Int8Product::SparseBreakEven();
    Affine balance;
    if (profiled) balance = Balance(options_.profiles[options.id], options.sparse_input, weights);
    std::fill_n(weights.bias.begin() + keys.first, keys.count, 0.F);
    return Dense::FromColumns(weights.columns, weights.inputs, weights.bias, options,
                              std::move(balance));
  }

  // The norm that a sublayer's input goes through: its own, or in a post-norm model the one that
  // ends the sublayer before it.
  MaybeNorm InputNorm(const std::string& sublayer) {
    Norm own = ReadNorm(sublayer + ".norm");
    if (!post_norm()) return own;
    return std::exchange(pending_, std::move(own));
  }

  Residual BuildResidual(const MaybeNorm& norm, const std::string& name, int inputs,
                         bool sparse = false) {
    return {post_norm() ? norm : std::nullopt,
            Pack(Fold({}, inputs, {{name, shape_.width}}), {.sparse_input = sparse})};
  }

  KeyValueFormat Format(const Architecture::Stack& size) const {
    return {size.heads, size.head_width, options_.precision};
  }

  // A source token's first entry serves each of the encoder's layers in turn.
  SlotLayout Layout() const {
    return {std::max(Format(shape_.encoder).entry_bytes(), Format(shape_.decoder).entry_bytes()),
            shape_.decoder.layers};
  }

  Part Query(const std::string& sublayer, const KeyValueFormat& format) const {
    const float scale =
        shape_.scale_scores ? 1 / std::sqrt(static_cast<float>(format.head_width)) : 1;
    return {sublayer + ".query", format.width(), scale, scale};
  }

  SelfAttention BuildSelfAttention(const std::string& name, const KeyValueFormat& format,
                                   int layer) {
    const MaybeNorm norm = InputNorm(name);
    const int inner = format.width();
    return {format, Layout().Offset(layer),
            Pack(Fold(norm, shape_.width,
                      {Query(name, format), {name + ".key", inner}, {name + ".value", inner}}),
                 {}, {inner, inner}),
            BuildResidual(norm, name + ".output", inner)};
  }

  CrossAttention BuildCrossAttention(const std::string& name, const KeyValueFormat& format,
                                     int layer) {
    const MaybeNorm norm = InputNorm(name);
    const int inner = format.width();
    return {format,
            Layout().Offset(layer),
            layer,
            Pack(Fold(norm, shape_.width, {Query(name, format)})),
            Pack(Fold(LastNorm("encoder", shape_.encoder), shape_.width,
                      {{name + ".key", inner}, {name + ".value", inner}}),
                 {}, {0, inner}),
            BuildResidual(norm, name + ".output", inner)};
  }

  FeedForward BuildFeedForward(const std::string& name, int inner) {
    const MaybeNorm norm = InputNorm(name);
    const auto first = [&](const char* part, Activation activation) {
      return Pack(Fold(norm, shape_.width, {{name + part, inner}}), {.activation = activation});
    };
    FeedForward feed{.activated = first(shape_.gated ? ".gate" : ".up", shape_.activation)};
    if (shape_.gated) feed.linear = first(".up", Activation::kLinear);
    const bool sparse = !shape_.gated && shape_.activation == Activation::kRelu;
    feed.residual = BuildResidual(norm, name + ".down", inner, sparse);
    return feed;
  }

  RelativeBias BuildRelativeBias(const std::string& stack, const KeyValueFormat& format) {
    const std::vector<float> buckets =
        Read(stack + ".relative_bias", {shape_.relative_buckets, format.heads});
    if (!status_.ok()) return {};
    const int reach = shape_.max_positions - 1;
    RelativeBias bias{reach, Array<float>((2 * reach + 1) * format.padded_heads())};
    for (int distance = -reach; distance <= reach; ++distance) {
      const int bucket = RelativeBucket(distance, stack == "encoder", shape_.relative_buckets,
                                        shape_.relative_max_distance);
      std::copy_n(&buckets[bucket * format.heads], format.heads,
                  &bias.table[(reach + distance) * format.padded_heads()]);
    }
    return bias;
  }

  Stack BuildStack(const std::string& name, const Architecture::Stack& size) {
    const bool decoder = name == "decoder";
    const KeyValueFormat format = Format(size);
    Stack stack;
    if (!decoder || !checkpoint_.Tied("encoder.embedding", "decoder.embedding")) {
      stack.embedding = Embedding(Read(name + ".embedding", {size.vocabulary, shape_.width}),
                                  shape_.width, options_.precision);
    }
    if (shape_.positions == Architecture::Positions::kRelative) {
      stack.relative_bias = BuildRelativeBias(name, format);
    } else {
      stack.positions =
          Array<float>::Of(Read(name + ".positions", {shape_.max_positions, shape_.width}));
    }
    pending_.reset();
    if (shape_.embedding_norm) {
      (post_norm() ? pending_ : stack.embedding_norm) = ReadNorm(name + ".embedding_norm");
    }
    for (int i = 0; i < size.layers; ++i) {
      const std::string prefix = absl::StrCat(name, ".", i);
      Stack::Layer& layer = stack.layers.emplace_back();
      layer.self_attention = BuildSelfAttention(prefix + ".self", format, decoder ? i : 0);
      if (decoder) layer.cross_attention = BuildCrossAttention(prefix + ".cross", format, i);
      layer.feed_forward = BuildFeedForward(prefix + ".feed", size.feed_width);
    }
    return stack;
  }

  const Checkpoint& checkpoint_;
  const Architecture& shape_;
  AssembleOptions options_;
  absl::Status status_;
  MaybeNorm pending_;
  int layers_ = 0;
};

}  // namespace

absl::StatusOr<Model> Assemble(const Checkpoint& checkpoint, const AssembleOptions& options) {
  return Assembler(checkpoint, options).Build();
}

absl::StatusOr<FoldedWeights> ReadProjection(const Checkpoint& checkpoint) {
  Assembler assembler(checkpoint, {});
  FoldedWeights weights = assembler.Projection();
  if (!assembler.status().ok()) return assembler.status();
  return weights;
}

}  // namespace tercuman
