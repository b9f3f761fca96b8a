#include "server/catalog.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "engine/base/quoted.h"
#include "engine/checkpoint/languages.h"

namespace tercuman::server {
namespace {

// The distinct items, as many as fit in a status.
class ShortList {
 public:
  void Add(std::string item) {
    constexpr size_t kLongest = 400;
    if (full_ || std::ranges::count(items_, item) > 0) return;
    full_ = text_.size() + item.size() > kLongest;
    absl::StrAppend(&text_, text_.empty() ? "" : ", ", full_ ? "more in ListModels" : item);
    items_.push_back(std::move(item));
  }

  const std::string& text() const { return text_; }

 private:
  std::vector<std::string> items_;
  std::string text_;
  bool full_ = false;
};

// The first leg of each pair that has this source and this target. An empty language is any.
std::vector<Leg> Legs(Models models, std::string_view source, std::string_view target) {
  std::vector<Leg> legs;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const ServedModel& model : models) {
    for (size_t i = 0; i < model.loaded->directions.size(); ++i) {
      const Direction& pair = model.loaded->directions[i];
      if ((source.empty() || pair.source_language == source) &&
          (target.empty() || pair.target_language == target) &&
          seen.emplace(pair.source_language, pair.target_language).second) {
        legs.push_back({&model, i});
      }
    }
  }
  return legs;
}

}  // namespace

std::string PairName(const Direction& direction) {
  return absl::StrCat(direction.source_language, "-", direction.target_language);
}

absl::StatusOr<std::string> ReadLanguage(std::string_view field, std::string_view tag) {
  if (std::optional<std::string> language = NormalizeLanguage(tag)) return *std::move(language);
  return absl::InvalidArgumentError(absl::StrCat(field, " is ", tag.empty() ? "empty" : Quoted(tag),
                                                 ". Give a BCP 47 tag, such as en or pt-BR."));
}

absl::StatusOr<Models> SelectModels(const Catalog& catalog, std::string_view name) {
  if (name.empty()) return Models(catalog);
  const auto named = std::ranges::find(catalog, name, &ServedModel::name);
  if (named != catalog.end()) return Models(named, 1);
  ShortList names;
  for (const ServedModel& model : catalog) names.Add(model.name);
  return absl::NotFoundError(
      absl::StrCat("No model is named ", Quoted(name), ". Served models: ", names.text(), "."));
}

std::optional<Route> FindRoute(Models models, std::string_view source, std::string_view target) {
  if (Route direct = Legs(models, source, target); !direct.empty()) return direct;
  if (source == target) return Route();
  const std::vector<Leg> in = Legs(models, source, kPivotLanguage);
  const std::vector<Leg> out = Legs(models, kPivotLanguage, target);
  if (in.empty() || out.empty()) return std::nullopt;
  return Route{in.front(), out.front()};
}

void PreferRegion(std::string_view regional_target, Route& route) {
  if (regional_target.empty() || route.empty()) return;
  Leg& last = route.back();
  const std::vector<Leg> regional =
      Legs({last.model, 1}, last.languages().source_language, regional_target);
  if (!regional.empty()) last = regional.front();
}

std::vector<std::string> SourceLanguages(Models models, std::string_view target) {
  const bool pivots = !Legs(models, kPivotLanguage, target).empty();
  std::vector<std::string> sources;
  std::set<std::string_view> seen;
  for (const ServedModel& model : models) {
    for (const Direction& pair : model.loaded->directions) {
      const bool leads = target.empty() || pair.target_language == target ||
                         (pivots && pair.target_language == kPivotLanguage);
      if (leads && pair.source_language != target && seen.insert(pair.source_language).second) {
        sources.push_back(pair.source_language);
      }
    }
  }
  return sources;
}

std::vector<Route> PivotRoutes(Models models) {
  std::vector<Route> routes;
  const std::vector<Leg> outs = Legs(models, kPivotLanguage, "");
  for (const Leg& in : Legs(models, "", kPivotLanguage)) {
    const std::string& source = in.languages().source_language;
    std::set<std::string_view> reached = {source};
    for (const Leg& direct : Legs(models, source, "")) {
      reached.insert(direct.languages().target_language);
    }
    for (const Leg& out : outs) {
      if (!reached.contains(out.languages().target_language)) routes.push_back({in, out});
    }
  }
  return routes;
}

absl::Status NoRoute(Models models, std::string_view name, std::string_view source,
                     std::string_view target) {
  const auto in_flag = [](std::string_view tag) { return absl::StrReplaceAll(tag, {{"-", "_"}}); };
  ShortList pairs;
  for (const ServedModel& model : models) {
    for (const Direction& direction : model.loaded->directions) pairs.Add(PairName(direction));
  }
  return absl::NotFoundError(absl::StrCat(
      name.empty() ? "No model translates " : absl::StrCat(Quoted(name), " does not translate "),
      source, source.empty() ? "into " : " to ", target, ". Served pairs: ",
      pairs.text().empty() ? "none" : pairs.text(), ". Add one with the server's --pair ",
      source.empty() ? "SOURCE" : in_flag(source), "-", in_flag(target), "."));
}

}  // namespace tercuman::server
