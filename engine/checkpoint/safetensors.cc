#include "engine/checkpoint/safetensors.h"

#include <cstring>
#include <limits>

#include "absl/strings/str_cat.h"
#include "engine/base/quoted.h"
#include "engine/base/status_macros.h"
#include "engine/checkpoint/json.h"

namespace tercuman {
namespace {

constexpr Json::Range<int64_t> kSize = {0, std::numeric_limits<int64_t>::max() / 2};

StoredTensor::Type ParseType(std::string_view name) {
  if (name == "F32") return StoredTensor::Type::kFloat32;
  if (name == "F16") return StoredTensor::Type::kFloat16;
  if (name == "BF16") return StoredTensor::Type::kBfloat16;
  return StoredTensor::Type::kOther;
}

}  // namespace

// A file is the size of its header in 8 bytes, the header in JSON, and then the tensors' bytes.
absl::StatusOr<StoredTensors> ParseSafetensors(std::string_view bytes, const std::string& path) {
  const auto cut_short = [&] {
    return absl::InvalidArgumentError(absl::StrCat(path, ": the file is cut short, at ",
                                                   bytes.size(), " bytes. Download it again."));
  };
  uint64_t header_size = 0;
  if (bytes.size() <= sizeof header_size) return cut_short();
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  const std::string_view rest = bytes.substr(sizeof header_size);
  if (!rest.starts_with('{')) {
    return absl::InvalidArgumentError(path + ": it is not a safetensors file.");
  }
  if (header_size > rest.size()) return cut_short();
  TERCUMAN_ASSIGN_OR_RETURN(const Json header, Json::Parse(rest.substr(0, header_size), path));
  const std::string_view data = rest.substr(header_size);

  StoredTensors tensors;
  for (const Json& entry : header.Members()) {
    if (entry.key() == "__metadata__") continue;
    StoredTensor tensor{.label = absl::StrCat(path, ": ", Quoted(entry.key())),
                        .type = ParseType(entry["dtype"].String())};
    for (const Json& size : entry["shape"].Items()) tensor.shape.push_back(size.Integer(kSize));
    if (tensor.shape.size() > kMostDimensions) entry.Reject("has too many dimensions");
    const std::vector<Json> offsets = entry["data_offsets"].Items();
    if (offsets.size() != 2) entry.Reject("must have two data_offsets");
    TERCUMAN_RETURN_IF_ERROR(header.status());
    const int64_t begin = offsets[0].Integer(kSize);
    const int64_t end = offsets[1].Integer({begin, kSize.most});
    TERCUMAN_RETURN_IF_ERROR(header.status());
    if (end > data.size()) return cut_short();
    tensor.bytes = data.substr(begin, end - begin);
    tensors.insert_or_assign(std::string(entry.key()), std::move(tensor));
  }
  return tensors;
}

}  // namespace tercuman
