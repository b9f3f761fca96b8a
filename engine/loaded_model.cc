#include "engine/loaded_model.h"

#include <malloc.h>

#include <algorithm>

#include "engine/base/status_macros.h"
#include "engine/preparation/alignment_heads.h"
#include "engine/preparation/assemble.h"
#include "engine/preparation/prepared_file.h"
#include "engine/preparation/screen_fit.h"

namespace tercuman {
namespace {

// One direction for each target language, or the task of a model that names no language.
std::vector<Direction> DirectionsToCalibrate(const Checkpoint& checkpoint) {
  std::vector<Direction> chosen;
  for (const Direction& direction : checkpoint.directions()) {
    if (std::ranges::count(chosen, direction.target_language, &Direction::target_language) == 0) {
      chosen.push_back(direction);
    }
  }
  if (const std::optional<Task>& task = checkpoint.task(); task && chosen.empty()) {
    chosen.push_back(task->direction);
  }
  return chosen;
}

absl::StatusOr<Model> Prepare(const Checkpoint& checkpoint, const LoadOptions& options) {
  const std::vector<Direction> directions = DirectionsToCalibrate(checkpoint);
  const Tokenizer& tokenizer = *checkpoint.tokenizer();
  const bool quantized = options.precision == Precision::kInt8;
  std::vector<InputProfile> profiles;
  if (quantized) {
    TERCUMAN_ASSIGN_OR_RETURN(const Model rough, Assemble(checkpoint, {}));
    profiles = Rehearsal(rough, options.threads).ProfileInputs(tokenizer, directions);
  }
  TERCUMAN_ASSIGN_OR_RETURN(Model model, Assemble(checkpoint, {options.precision, profiles}));
  Rehearsal rehearsal(model, options.threads);
  model.alignment_heads = ChooseAlignmentHeads(model, tokenizer, directions.front(), rehearsal);

  if (quantized) {
    TERCUMAN_ASSIGN_OR_RETURN(model.projection.screen,
                              FitScreen(model, checkpoint, directions, rehearsal));
    if (!model.projection.screen) model.projection.logits.StopChoosing();
  }
  return model;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const LoadedModel>> LoadModel(const std::filesystem::path& folder,
                                                             const LoadOptions& options) {
  TERCUMAN_ASSIGN_OR_RETURN(const auto checkpoint, Checkpoint::Open(folder));
  const std::string key = checkpoint->fingerprint();
  std::filesystem::path path;
  if (options.precision == Precision::kInt8 && !options.prepared_folder.empty()) {
    path = PreparedPath(options.prepared_folder, folder);
  }

  auto model = std::make_shared<Model>(checkpoint->architecture());
  size_t bytes = ReadPrepared(path, key, *model);
  const bool was_prepared = bytes > 0;
  if (!was_prepared) {
    TERCUMAN_ASSIGN_OR_RETURN(*model, Prepare(*checkpoint, options));
    bytes = GatherAndSave(path, key, *model);
    malloc_trim(0);
  }
  return std::make_shared<const LoadedModel>(
      LoadedModel{.family = std::string(checkpoint->family()),
                  .architecture = model->architecture,
                  .directions = checkpoint->directions(),
                  .task = checkpoint->task(),
                  .license = checkpoint->license(),
                  .tokenizer = checkpoint->tokenizer(),
                  .model = model,
                  .weight_bytes = bytes,
                  .was_prepared = was_prepared});
}

}  // namespace tercuman
