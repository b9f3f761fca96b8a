#include "engine/checkpoint/stored_tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/base/status_macros.h"
#include "hwy/base.h"

namespace tercuman {
namespace {

static_assert(std::endian::native == std::endian::little);

size_t ValueBytes(StoredTensor::Type type) { return type == StoredTensor::Type::kFloat32 ? 4 : 2; }

template <typename Stored>
void Widen(const char* bytes, std::span<float> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    Stored value;
    hwy::CopyBytes<sizeof value>(bytes + i * sizeof value, &value);
    values[i] = hwy::ConvertScalarTo<float>(value);
  }
}

void Convert(StoredTensor::Type type, const char* bytes, std::span<float> values) {
  if (type == StoredTensor::Type::kFloat16) return Widen<hwy::float16_t>(bytes, values);
  if (type == StoredTensor::Type::kBfloat16) return Widen<hwy::bfloat16_t>(bytes, values);
  std::memcpy(values.data(), bytes, values.size_bytes());
}

std::vector<float> Transpose(const std::vector<float>& values, size_t rows, size_t columns) {
  std::vector<float> turned(values.size());
  for (size_t i = 0; i < values.size(); ++i) turned[i % columns * rows + i / columns] = values[i];
  return turned;
}

std::string Describe(std::span<const int64_t> shape) {
  return absl::StrCat("(", absl::StrJoin(shape, ", "), ")");
}

}  // namespace

absl::Status StoredTensor::CheckSize() const {
  if (type == Type::kOther) {
    return absl::InvalidArgumentError(
        label + " is not float32, float16 or bfloat16. Use a checkpoint that is not quantized.");
  }
  size_t needed = ValueBytes(type);
  bool overflow = false;
  for (const int64_t size : shape) overflow |= __builtin_mul_overflow(needed, size, &needed);
  if (!overflow && needed == bytes.size()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      label, " has ", bytes.size(), " bytes, which does not fit its shape ", Describe(shape), "."));
}

absl::Status StoredTensor::CheckShape(std::span<const int64_t> expected) const {
  std::span<const int64_t> stored = shape;
  if (stored.size() == 2 && expected.size() == 1 && stored[0] == 1) stored = stored.subspan(1);
  if (std::ranges::equal(stored, expected)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(label, " has the shape ", Describe(shape),
                                                 ", but config.json implies ", Describe(expected),
                                                 "."));
}

absl::StatusOr<std::vector<float>> StoredTensor::Read(std::span<const int64_t> expected) const {
  TERCUMAN_RETURN_IF_ERROR(CheckSize());
  TERCUMAN_RETURN_IF_ERROR(CheckShape(expected));
  std::vector<float> values(bytes.size() / ValueBytes(type));
  constexpr size_t kStride = 1 << 20;  // So that a large tensor is never in memory twice.
  for (size_t done = 0; done < values.size(); done += kStride) {
    const auto part = std::span(values).subspan(done, std::min(kStride, values.size() - done));
    Convert(type, bytes.data() + done * ValueBytes(type), part);
    file.ReleasePages();
    if (!std::ranges::all_of(part, [](float value) { return std::isfinite(value); })) {
      return absl::InvalidArgumentError(label + " holds a value that is not finite.");
    }
  }
  if (transposed) return Transpose(values, shape[1], shape[0]);
  return values;
}

}  // namespace tercuman
