#include "engine/checkpoint/weight_files.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/base/quoted.h"
#include "engine/base/status_macros.h"
#include "engine/checkpoint/safetensors.h"
#include "engine/checkpoint/torch_file.h"

namespace tercuman {
namespace {

struct Format {
  std::string_view file;
  std::string_view index;
  absl::StatusOr<StoredTensors> (*parse)(std::string_view bytes, const std::string& path);
};

constexpr Format kFormats[] = {
    {"model.safetensors", "model.safetensors.index.json", ParseSafetensors},
    {"pytorch_model.bin", "pytorch_model.bin.index.json", ParseTorchFile}};

// Two fine-tunings of one model have equal sizes and headers, and archives can give them one date.
constexpr size_t kSampleBytes = 1024;

absl::StatusOr<std::set<std::string>> ListFiles(ModelFolder& folder, const Format& format) {
  if (folder.Has(format.file) || !folder.Has(format.index)) {
    return std::set<std::string>{std::string(format.file)};
  }
  TERCUMAN_ASSIGN_OR_RETURN(const Json index, folder.ReadJson(format.index));
  std::set<std::string> names;
  for (const Json& entry : index["weight_map"].Members()) {
    const std::string_view name = entry.String();
    if (name.find('/') != name.npos || Quoted(name).size() != name.size() + 2) {
      entry.Reject("must be the plain name of a file in the same folder");
    }
    names.emplace(name);
  }
  if (names.empty()) index["weight_map"].Reject("lists no tensor");
  TERCUMAN_RETURN_IF_ERROR(index.status());
  return names;
}

}  // namespace

absl::StatusOr<StoredTensors> OpenWeights(ModelFolder& folder) {
  const Format* format = std::ranges::find_if(kFormats, [&](const Format& each) {
    return folder.Has(each.file) || folder.Has(each.index);
  });
  if (format == std::end(kFormats)) format = kFormats;  // Opening it says that it is missing.
  TERCUMAN_ASSIGN_OR_RETURN(const std::set<std::string> files, ListFiles(folder, *format));

  StoredTensors tensors;
  for (const std::string& file_name : files) {
    TERCUMAN_ASSIGN_OR_RETURN(const MappedFile file, folder.OpenLarge(file_name));
    TERCUMAN_ASSIGN_OR_RETURN(StoredTensors shard,
                              format->parse(file.bytes(), folder.PathOf(file_name)));
    for (auto& [name, tensor] : shard) {
      tensor.file = file;
      const std::string_view bytes = tensor.bytes;
      folder.AddToFingerprint(
          absl::StrCat(name, " ", static_cast<int>(tensor.type), " ",
                       absl::StrJoin(tensor.shape, ","), " ", tensor.transposed ? "T" : "",
                       bytes.substr(bytes.size() - std::min(bytes.size(), kSampleBytes))));
    }
    file.ReleasePages();
    tensors.merge(shard);
  }
  return tensors;
}

}  // namespace tercuman
