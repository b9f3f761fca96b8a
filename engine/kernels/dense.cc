#include "engine/kernels/dense.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/strings/str_format.h"
#include "engine/kernels/int8_kernels.h"
#include "engine/kernels/onednn.h"
#include "hwy/cache_control.h"

namespace tercuman {
namespace {

constexpr int kFloatPanelWidth = 256;

// Handing a part to another core costs about as much as preparing this many inputs.
constexpr int kInputsWorthSharing = 4096;

struct Tile {
  int row;
  int rows;
  int column;
  int width;
  const int32_t* sums;  // (rows, width)
  TileScales scales;
};

int Panels(int outputs, int width) { return RoundUp(outputs, width) / width; }

}  // namespace

absl::StatusOr<Dense> Dense::Create(const Matrix& weights, std::span<const float> bias,
                                    const DenseOptions& options) {
  const int inputs = weights.rows();
  const int outputs = weights.columns();
  if (inputs == 0 || outputs == 0 || (!bias.empty() && bias.size() != outputs)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "A dense layer needs weights of (d_in, d_out) and d_out biases, not (%d, %d) and %d.",
        inputs, outputs, bias.size()));
  }
  if (options.sparse_input &&
      (options.choosable || options.normalization.kind != Normalization::Kind::kNone)) {
    return absl::InvalidArgumentError(
        "A dense layer with a sparse input has no norm, and is not choosable.");
  }
  std::vector<float> columns(static_cast<size_t>(inputs) * outputs);
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = weights[i % inputs][i / inputs];
  const auto finite = [](float value) { return std::isfinite(value); };
  if (!std::ranges::all_of(columns, finite) || !std::ranges::all_of(bias, finite)) {
    return absl::InvalidArgumentError("A dense layer's weights and biases must be finite.");
  }
  return FromColumns(columns, inputs, bias, options);
}

Dense Dense::FromColumns(std::span<const float> columns, int inputs, std::span<const float> bias,
                         const DenseOptions& options, Affine balance) {
  Dense layer;
  layer.inputs_ = inputs;
  layer.outputs_ = static_cast<int>(columns.size() / inputs);
  layer.options_ = options;
  const int padded_outputs = RoundUp(layer.outputs_, kBlock);
  layer.bias_ = Array<float>::Of(bias, padded_outputs);
  if (options.precision == Precision::kFloat32) {
    layer.floats_ = Array<float>::Of(columns);
    return layer;
  }

  const size_t depth = layer.depth();
  layer.balance_ = std::move(balance);
  layer.steps_ = Array<float>(padded_outputs);
  layer.totals_ = Array<float>(padded_outputs);
  Array<int8_t> quantized(layer.outputs_ * depth);
  std::vector<float> column(depth);
  // x W = (x H) (H W) / width. A sparse input is left as it is, to keep its zeros.
  const float rotation = options.sparse_input ? 1 : RotationWidth(layer.depth());
  for (int j = 0; j < layer.outputs_; ++j) {
    Normalize(&columns[static_cast<size_t>(j) * inputs], inputs, {}, column.data());
    if (!options.sparse_input) Rotate(column.data(), depth);
    int8_t* levels = &quantized[j * depth];
    layer.steps_[j] = QuantizeColumn(column, levels) / rotation;
    layer.totals_[j] = layer.steps_[j] * std::accumulate(levels, levels + depth, 0);
  }
  if (options.choosable) {
    layer.columns_ = quantized;
  } else {
    layer.product_ = layer.Pack(quantized);
  }
  return layer;
}

Int8Product Dense::Pack(const Array<int8_t>& columns) const {
  return {{columns.data(), columns.size()},
          depth(),
          options_.sparse_input ? Int8Product::Method::kSparse : Int8Product::FastestDenseMethod()};
}

void Dense::StopChoosing() {
  product_ = product();
  options_.choosable = false;
  columns_ = {};
  late_ = std::make_shared<LateProduct>();
}

const Int8Product& Dense::product() const {
  if (!options_.choosable) return product_;
  std::call_once(late_->once, [&] { late_->product = Pack(columns_); });
  return late_->product;
}

absl::StatusOr<Matrix> Dense::operator()(const Matrix& x) const {
  if (x.columns() != inputs_) {
    return absl::InvalidArgumentError(
        absl::StrFormat("The input is (%d, %d), but the layer's weights are (%d, %d).", x.rows(),
                        x.columns(), inputs_, outputs_));
  }
  Matrix y;
  DenseScratch scratch;
  Apply(x, y, scratch);
  return y;
}

template <class Finish>
void Dense::ForEachTile(const Matrix& x, DenseScratch& scratch, Finish finish) const {
  const int rows = x.rows();
  const Int8Product& packed = product();
  QuantizedRows& in = scratch.quantized;
  in.Resize(rows, depth(), packed.method());
  const auto quantize = [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      if (options_.sparse_input) {
        in.SetSparse(i, std::span(x[i], inputs_), balance_.gain);
      } else {
        in.scales[i] = QuantizeInput(x[i], in.levels[i]);
        in.Complete(i, packed.method());
      }
    }
  };
  if (rows * inputs_ < kInputsWorthSharing) {
    quantize(0, rows);
  } else {
    scratch.team.For(rows, quantize);
  }

  const int width = packed.panel_width();
  scratch.team.For(Panels(outputs_, width), [&](int begin, int end) {
    thread_local Array<int32_t> buffer;
    int32_t* sums = buffer.Reserve(kTileRows * width);
    for (int panel = begin; panel < end; ++panel) {
      const int column = panel * width;
      for (const Array<float>* scales : {&steps_, &totals_, &bias_}) {
        for (int j = 0; j < Columns(column, width); j += kCacheLine / sizeof(float))
          hwy::Prefetch(&(*scales)[column + j]);
      }
      for (int row = 0; row < rows; row += kTileRows) {
        const int count = std::min(kTileRows, rows - row);
        packed.Multiply(in, row, count, panel, sums, begin == 0 ? &scratch.later : nullptr);
        finish(Tile{
            row, count, column, width, sums, {&in.scales[row], &steps_[column], &totals_[column]}});
      }
    }
  });
}

void Dense::Apply(const Matrix& x, Matrix& y, DenseScratch& scratch, Combine combine) const {
  if (combine == Combine::kReplace) y.Resize(x.rows(), outputs_);
  if (x.rows() == 0) return;
  if (scratch.observe) scratch.observe(options_, x);
  if (options_.precision == Precision::kFloat32) return ApplyFloat32(x, y, scratch, combine);
  ForEachTile(x, scratch, [&](const Tile& tile) {
    FinishTile(tile.sums, tile.width, tile.scales,
               End(y, tile.row, tile.rows, tile.column, tile.width, combine));
  });
}

void Dense::Mark(const Matrix& x, std::span<const float> levels, Rows<uint64_t>& marks,
                 DenseScratch& scratch) const {
  marks.Resize(x.rows(), Panels(outputs_, kBlock));
  ForEachTile(x, scratch, [&](const Tile& tile) {
    MarkTile(tile.sums, tile.width, tile.scales,
             {.rows = tile.rows,
              .columns = Columns(tile.column, tile.width),
              .bias = &bias_[tile.column],
              .levels = &levels[tile.row],
              .out = marks[tile.row] + tile.column / kBlock,
              .out_stride = marks.stride()});
  });
}

void Dense::ApplyChosen(const float* x, std::span<const int32_t> chosen, float* y) const {
  thread_local Array<uint8_t> levels;
  thread_local Array<int32_t> sums;
  thread_local Matrix gathered;
  const int columns = RoundUp(static_cast<int>(chosen.size()), kBlock);
  const RowScale scale = QuantizeInput(x, levels.Reserve(depth()));
  gathered.Resize(3, columns);
  float* steps = gathered[0];
  float* totals = gathered[1];
  float* bias = gathered[2];
  for (size_t i = 0; i < chosen.size(); ++i) {
    steps[i] = steps_[chosen[i]];
    totals[i] = totals_[chosen[i]];
    bias[i] = bias_[chosen[i]];
  }
  MultiplyChosen(levels.data(), depth(), columns_.data(), chosen, sums.Reserve(columns));
  FinishTile(sums.data(), 0, {&scale, steps, totals},
             {1, columns, bias, options_.activation, Combine::kReplace, y, 0});
}

RowScale Dense::QuantizeInput(const float* x, uint8_t* levels) const {
  thread_local Array<float> buffer;
  float* row = buffer.Reserve(depth());
  Normalize(x, inputs_, options_.normalization, row, balance_);
  Rotate(row, depth());
  return QuantizeSigned(row, depth(), levels);
}

TileEnd Dense::End(Matrix& y, int row, int rows, int column, int width, Combine combine) const {
  return {.rows = rows,
          .columns = Columns(column, width),
          .bias = &bias_[column],
          .activation = options_.activation,
          .combine = combine,
          .out = y[row] + column,
          .out_stride = y.stride()};
}

void Dense::ApplyFloat32(const Matrix& x, Matrix& y, DenseScratch& scratch, Combine combine) const {
  const int rows = x.rows();
  Matrix& in = scratch.normalized;
  in.Resize(rows, inputs_);
  for (int i = 0; i < rows; ++i) Normalize(x[i], inputs_, options_.normalization, in[i]);
  scratch.team.For(Panels(outputs_, kFloatPanelWidth), [&](int begin, int end) {
    thread_local Matrix sums;
    sums.Resize(rows, kFloatPanelWidth);
    for (int panel = begin; panel < end; ++panel) {
      const int column = panel * kFloatPanelWidth;
      const size_t stride = inputs_;
      MultiplyFloats(rows, std::min(kFloatPanelWidth, outputs_ - column), inputs_,
                     {in[0], in.stride()}, {&floats_[column * stride], stride, true}, sums[0],
                     sums.stride());
      FinishTile(sums[0], sums.stride(), End(y, 0, rows, column, kFloatPanelWidth, combine));
    }
  });
}

}  // namespace tercuman
