#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/kernels/precision.h"
#include "engine/loaded_model.h"
#include "engine/translator.h"

namespace tercuman::server {

inline constexpr std::string_view kPivotLanguage = "en";

struct ServedModel {
  std::string name;
  std::string revision;  // Empty for a folder.
  Precision precision = Precision::kInt8;
  std::shared_ptr<const LoadedModel> loaded;
  std::string identity;  // A reload keeps the model if this is the same.
};

// The served models, in order of preference.
using Catalog = std::vector<ServedModel>;
using Models = std::span<const ServedModel>;

// One pass through a model. It points into a catalog.
struct Leg {
  const ServedModel* model = nullptr;
  size_t direction = 0;  // As in Request.

  const Direction& languages() const { return DirectionOf(*model->loaded, direction); }
};

// One leg, two through the pivot language, or none for a text that is to stay as it is.
using Route = std::vector<Leg>;

// Such as "en-de".
std::string PairName(const Direction& direction);

// A caller's tag in the form that the functions below take. `field` is for the error.
absl::StatusOr<std::string> ReadLanguage(std::string_view field, std::string_view tag);

// The model of that name, or all of them if `name` is empty.
absl::StatusOr<Models> SelectModels(const Catalog& catalog, std::string_view name);

// The first model with the pair, or else the first into English and the first out of it.
std::optional<Route> FindRoute(Models models, std::string_view source, std::string_view target);

// Takes the last leg to `regional_target`, such as "pt-br", if its model has that target too.
void PreferRegion(std::string_view regional_target, Route& route);

// The languages that have a route to `target`, or to anywhere if it is empty, in the models' order.
std::vector<std::string> SourceLanguages(Models models, std::string_view target);

// The routes of the pairs that no single model has.
std::vector<Route> PivotRoutes(Models models);

// Lists what is served, and stays short whatever the caller sent. `name` is as in SelectModels, and
// `source` may be empty.
absl::Status NoRoute(Models models, std::string_view name, std::string_view source,
                     std::string_view target);

}  // namespace tercuman::server
