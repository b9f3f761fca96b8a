#pragma once

#include <cstdint>
#include <memory>

#include "engine/kernels/archive.h"
#include "engine/kernels/int8_operands.h"

namespace tercuman {

class OneDnnProduct;

// Exact integer sums of quantized rows times weights that are packed once, as panels of columns.
// Every method gives the same sums, so a row's result depends on nothing but that row.
class Int8Product {
 public:
  using Method = ProductMethod;

  static Method FastestDenseMethod();

  // The share of nonzero inputs below which kSparse is faster still.
  static float SparseBreakEven();

  Int8Product() = default;

  // `columns` is (outputs, depth), each from QuantizeColumn.
  Int8Product(std::span<const int8_t> columns, int depth, Method method);

  Method method() const { return method_; }
  int panel_width() const;

  // Writes (count, panel_width()) sums for the rows from `first`. `count` is at most kTileRows,
  // and `sums` has room for that many.
  void Multiply(const QuantizedRows& rows, int first, int count, int panel, int32_t* sums) const;

  void Visit(Archive& archive);

 private:
  Method method_ = Method::kNarrowSums;
  int depth_ = 0;
  size_t panel_bytes_ = 0;
  Array<int8_t> panels_;
  std::shared_ptr<const OneDnnProduct> onednn_;
};

}  // namespace tercuman
