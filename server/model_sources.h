#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/kernels/precision.h"
#include "server/opus_mt.h"

namespace tercuman::server {

struct ModelOptions {
  std::vector<std::string> names;  // NAME, NAME@REVISION, a model's folder or a folder of those.
  std::vector<LanguagePair> pairs;
  size_t memory_limit = 0;
  Precision precision = Precision::kInt8;
  std::filesystem::path cache_dir;  // Empty if there is no home folder either.
  bool offline = false;
};

// A model whose files are on disk.
struct ModelSource {
  std::string name;
  std::string revision;  // Empty for a folder.
  std::filesystem::path folder;
  std::vector<LanguagePair> pairs;  // Those of --pair that it is for.
  bool named = false;               // By --model, and so for all the pairs that it has.
};

// Finds or downloads the models, each once, in order of preference.
absl::StatusOr<std::vector<ModelSource>> LocateModels(const ModelOptions& options);

}  // namespace tercuman::server
