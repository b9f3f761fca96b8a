#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "absl/status/statusor.h"
#include "engine/kernels/activation.h"
#include "engine/kernels/int8_product.h"
#include "engine/kernels/matrix.h"
#include "engine/kernels/precision.h"
#include "engine/kernels/row_ops.h"
#include "engine/kernels/team.h"

namespace tercuman {

struct DenseOptions {
  Activation activation = Activation::kLinear;
  Precision precision = Precision::kInt8;

  // Applied to each row of X first. Fold a norm's gain and bias into W and b.
  Normalization normalization;

  // X is never negative and mostly zero, as after a ReLU. Not with a norm, nor `choosable`.
  bool sparse_input = false;

  // Keeps W by columns, for ApplyChosen, and packs it only when Apply first needs it.
  bool choosable = false;

  int id = -1;  // For whoever observes the layer.
};

// What a layer needs while it runs. It belongs to one thread at a time, and allocates only to grow.
struct DenseScratch {
  Team team;
  QuantizedRows quantized;
  Matrix normalized;
  Lookahead later;  // The team's leader fetches these while it multiplies.

  // If set, sees each input before its norm.
  std::function<void(const DenseOptions&, const Matrix&)> observe;
};

// The layer g(XW + b). Immutable and thread-safe. In int8, a row's result has the same bits
// whatever rows are beside it and however many threads help.
class Dense {
 public:
  // `weights` is (d_in, d_out). `bias` has d_out values, or none.
  static absl::StatusOr<Dense> Create(const Matrix& weights, std::span<const float> bias,
                                      const DenseOptions& options = {});

  // Like Create, from weights that are (d_out, d_in) in row-major order, as checkpoints keep them.
  // The caller has checked the shapes, and that the values are finite. In int8, `balance` is
  // applied to each input after its norm. A sparse input has no shift.
  static Dense FromColumns(std::span<const float> columns, int inputs, std::span<const float> bias,
                           const DenseOptions& options, Affine balance = {});

  // (rows, d_in) to (rows, d_out).
  absl::StatusOr<Matrix> operator()(const Matrix& x) const;

  // The same without checks. kReplace gives `y` its shape; otherwise `y` must have it already.
  void Apply(const Matrix& x, Matrix& y, DenseScratch& scratch,
             Combine combine = Combine::kReplace) const;

  // Sets a bit in each row of `marks` for each output that reaches that row's level, and perhaps
  // for some past the last output. For linear int8 layers.
  void Mark(const Matrix& x, std::span<const float> levels, Rows<uint64_t>& marks,
            DenseScratch& scratch) const;

  // Outputs `chosen` of one row, with the bits that Apply gives. For choosable int8 layers. `y` has
  // room for whole blocks.
  void ApplyChosen(const float* x, std::span<const int32_t> chosen, float* y) const;

  // Adds what Apply would otherwise wait for.
  void Expect(Lookahead& later) const { product_.Expect(later); }

  // Packs a choosable layer now, and makes it an ordinary one.
  void StopChoosing();

  int inputs() const { return inputs_; }
  int outputs() const { return outputs_; }
  const DenseOptions& options() const { return options_; }

  void Visit(Archive& archive) {
    archive(inputs_, outputs_, options_, bias_, floats_, balance_, product_, steps_, totals_,
            columns_);
    late_ = std::make_shared<LateProduct>();
  }

 private:
  struct LateProduct {
    std::once_flag once;
    Int8Product product;
  };

  Int8Product Pack(const Array<int8_t>& columns) const;
  const Int8Product& product() const;
  int depth() const { return RoundUp(inputs_, kBlock); }
  int Columns(int first, int most) const {
    return std::min(most, RoundUp(outputs_, kBlock) - first);
  }
  RowScale QuantizeInput(const float* x, uint8_t* levels) const;
  TileEnd End(Matrix& y, int row, int rows, int column, int width, Combine combine) const;
  void ApplyFloat32(const Matrix& x, Matrix& y, DenseScratch& scratch, Combine combine) const;

  // Calls finish(tile) for each tile of the int8 product.
  template <class Finish>
  void ForEachTile(const Matrix& x, DenseScratch& scratch, Finish finish) const;

  int inputs_ = 0;
  int outputs_ = 0;
  DenseOptions options_;
  Array<float> bias_;

  Array<float> floats_;  // float32: (d_out, d_in).

  Affine balance_;
  Int8Product product_;
  Array<float> steps_;  // See TileScales.
  Array<float> totals_;

  // If choosable, in place of `product_`.
  Array<int8_t> columns_;  // (d_out, depth)
  std::shared_ptr<LateProduct> late_ = std::make_shared<LateProduct>();
};

}  // namespace tercuman
