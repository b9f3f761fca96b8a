#pragma once

#include "absl/status/statusor.h"
#include "engine/translator.h"
#include "server/catalog.h"
#include "server/model_sources.h"

namespace tercuman::server {

// Finds or downloads each model, and loads it once however often it is named. Those of `serving`
// whose files and settings are the same are kept. Each other one translates a sentence, so that the
// first caller pays for no page faults and a model that cannot translate is never served.
absl::StatusOr<Catalog> LoadModels(const ModelOptions& options, int threads, Translator& translator,
                                   const Catalog& serving);

// Leaves each model downloaded and prepared, with one in memory at a time.
absl::Status PrepareModels(const ModelOptions& options, int threads);

}  // namespace tercuman::server
