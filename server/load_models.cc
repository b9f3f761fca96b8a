#include "server/load_models.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "engine/base/status_macros.h"
#include "engine/checkpoint/languages.h"
#include "server/log.h"
#include "server/names.h"

namespace tercuman::server {
namespace {

namespace fs = std::filesystem;

// Kept free of weights, for the program, its caches and its workers.
constexpr size_t kReservedBytes = size_t{128} << 20;

// A model of a family of languages names the family as its source, and takes any of them unmarked.
absl::StatusOr<Direction> DirectionFor(const LanguagePair& pair, const ModelSource& source,
                                       const std::vector<Direction>& directions) {
  std::vector<Direction> fitting;
  for (const Direction& direction : directions) {
    if (direction.target_language != pair.target) continue;
    if (direction.source_language == pair.source) return direction;
    fitting.push_back(direction);
  }
  if (fitting.size() != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(source.name, " does not translate ", pair.source, " to ", pair.target, "."));
  }
  fitting[0].source_language = pair.source;
  return fitting[0];
}

// "pt", and "pt-br" if the model has that target.
std::set<std::string> WithRegions(const std::string& language,
                                  const std::vector<Direction>& directions) {
  std::set<std::string> targets = {language};
  for (const Direction& direction : directions) {
    if (NormalizeLanguage(direction.target_language) == language) {
      targets.insert(direction.target_language);
    }
  }
  return targets;
}

// A model that --pair chose serves only those pairs, so that it takes none from a better model.
absl::StatusOr<std::shared_ptr<const LoadedModel>> ForPairs(const ModelSource& source,
                                                            LoadedModel model) {
  const std::vector<Direction> own = model.directions;
  if (!source.named) model.directions.clear();
  for (const LanguagePair& pair : source.pairs) {
    for (const std::string& target : WithRegions(pair.target, own)) {
      TERCUMAN_ASSIGN_OR_RETURN(Direction direction,
                                DirectionFor({pair.source, target}, source, own));
      if (std::ranges::count(model.directions, PairName(direction), PairName) == 0) {
        model.directions.push_back(std::move(direction));
      }
    }
  }
  return std::make_shared<const LoadedModel>(std::move(model));
}

absl::StatusOr<std::shared_ptr<const LoadedModel>> Load(const ModelSource& source,
                                                        const ModelOptions& options, int threads) {
  Log(LogLevel::kInfo, "model_loading", {{"model", source.name}});
  const absl::Time began = absl::Now();
  const LoadOptions how{
      .precision = options.precision,
      .prepared_folder = options.cache_dir.empty() ? fs::path() : options.cache_dir / "prepared",
      .threads = threads};
  TERCUMAN_ASSIGN_OR_RETURN(const auto loaded, LoadModel(source.folder, how));
  if (loaded->directions.empty() && !loaded->task) {
    return absl::InvalidArgumentError(
        absl::StrCat(source.folder.string(), " names no language pair, so it cannot translate."));
  }
  Log(LogLevel::kInfo, "model_loaded",
      {{"model", source.name},
       {"revision", source.revision},
       {"folder", source.folder.string()},
       {"precision", Name(options.precision)},
       {"from", loaded->was_prepared ? "prepared" : "checkpoint"},
       {"seconds", absl::ToInt64Milliseconds(absl::Now() - began) / 1e3}});
  return ForPairs(source, *loaded);
}

absl::Status WarmUp(const ServedModel& model, Translator& translator) {
  const size_t direction = model.loaded->directions.empty() ? kTaskDirection : 0;
  const absl::StatusOr<Response> response = translator.Translate({.model = model.loaded,
                                                                  .direction = direction,
                                                                  .texts = {"Good morning."},
                                                                  .decoding = {.max_tokens = 2},
                                                                  .cache_scope = "warm-up"});
  // A full queue, during a reload, says nothing against the model.
  if (response.ok() || absl::IsUnavailable(response.status())) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat(model.name, " cannot translate: ", response.status().message()));
}

std::string Identity(const ModelSource& source, const Checkpoint& checkpoint, Precision precision) {
  std::string identity =
      absl::StrCat(source.name, "\n", source.folder.string(), "\n", checkpoint.fingerprint(), "\n",
                   Name(precision), source.named ? " all" : "");
  for (const LanguagePair& pair : source.pairs) {
    absl::StrAppend(&identity, " ", pair.source, ">", pair.target);
  }
  return identity;
}

// The models in service stay in memory until the new ones have taken over.
absl::Status CheckMemory(size_t new_bytes, const Catalog& serving, size_t limit) {
  size_t held = 0;
  for (const ServedModel& model : serving) held += model.loaded->weight_bytes;
  if (new_bytes == 0 || new_bytes + held + kReservedBytes <= limit) return absl::OkStatus();
  const auto size = [](size_t bytes) { return absl::StrFormat("%.1f MiB", bytes / 1048576.0); };
  return absl::ResourceExhaustedError(absl::StrCat(
      "The models do not fit: ", size(new_bytes), " of weights to load, ",
      held > 0 ? size(held) + " in service, " : "", "and ", size(kReservedBytes),
      " to work in, with a limit of ", size(limit),
      ". Serve fewer, or raise --memory-limit and the memory that the server may use."));
}

}  // namespace

absl::StatusOr<Catalog> LoadModels(const ModelOptions& options, int threads, Translator& translator,
                                   const Catalog& serving) {
  TERCUMAN_ASSIGN_OR_RETURN(const std::vector<ModelSource> sources, LocateModels(options));
  Catalog catalog;
  size_t new_bytes = 0;
  for (const ModelSource& source : sources) {
    TERCUMAN_ASSIGN_OR_RETURN(const auto checkpoint, Checkpoint::Open(source.folder));
    const std::string identity = Identity(source, *checkpoint, options.precision);
    const auto same = std::ranges::find(serving, identity, &ServedModel::identity);
    const bool is_new = same == serving.end();
    if (is_new) new_bytes += checkpoint->EstimateWeightBytes(options.precision);
    catalog.push_back({source.name, source.revision, options.precision,
                       is_new ? nullptr : same->loaded, identity});
  }
  TERCUMAN_RETURN_IF_ERROR(CheckMemory(new_bytes, serving, options.memory_limit));
  for (size_t i = 0; i < sources.size(); ++i) {
    if (catalog[i].loaded != nullptr) continue;
    TERCUMAN_ASSIGN_OR_RETURN(catalog[i].loaded, Load(sources[i], options, threads));
    TERCUMAN_RETURN_IF_ERROR(WarmUp(catalog[i], translator));
  }
  return catalog;
}

absl::Status PrepareModels(const ModelOptions& options, int threads) {
  TERCUMAN_ASSIGN_OR_RETURN(const std::vector<ModelSource> sources, LocateModels(options));
  for (const ModelSource& source : sources) {
    TERCUMAN_RETURN_IF_ERROR(Load(source, options, threads).status());
  }
  return absl::OkStatus();
}

}  // namespace tercuman::server
