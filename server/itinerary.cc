#include "server/itinerary.h"

#include <algorithm>
#include <map>
#include <utility>

#include "server/language_parts.h"
#include "server/names.h"

namespace tercuman::server {
namespace {

Way WayFrom(Models models, const Detection& detection, const std::string& target) {
  const std::string& source = detection.language;
  if (source.empty()) return {.unserved = detection.has_words};
  if (source == target) return {.detected_language = source};
  std::optional<Route> route = FindRoute(models, source, target);
  // A model of a language is the best that there is for its other scripts: zh for zh-hant.
  if (const std::string base = source.substr(0, source.find('-')); !route && base != target) {
    route = FindRoute(models, base, target);
  }
  return {.route = route.value_or(Route()), .detected_language = source, .unserved = !route};
}

}  // namespace

std::vector<const char*> Itinerary::WarningNames(size_t text,
                                                 const Translation& translation) const {
  std::vector<const char*> names;
  names.reserve(translation.warnings.size());
  for (const Warning warning : translation.warnings) names.push_back(Name(warning));
  const auto unserved = [this](const Part& part) { return ways[part.way].unserved; };
  if (std::ranges::any_of(texts[text].parts, unserved)) names.push_back("unserved_language");
  return names;
}

Itinerary OneWay(Route route, std::span<const std::string> texts) {
  Itinerary itinerary = {.ways = {{.route = std::move(route)}}};
  for (const std::string& text : texts) itinerary.texts.push_back({{Part{{0, text.size()}}}});
  return itinerary;
}

Itinerary DetectWays(Models models, std::span<const std::string> texts, Format format,
                     const std::string& target) {
  std::vector<std::string> likely = SourceLanguages(models, target);
  likely.push_back(target);
  Itinerary itinerary;
  std::map<std::pair<std::string, bool>, size_t> known;
  for (const std::string& text : texts) {
    const std::vector<LanguagePart> found = FindLanguageParts(text, format, likely);
    std::vector<Part> parts;
    for (const auto& [source, detection] : found) {
      const auto [way, is_new] =
          known.try_emplace({detection.language, detection.has_words}, itinerary.ways.size());
      if (is_new) itinerary.ways.push_back(WayFrom(models, detection, target));
      parts.push_back({source, way->second});
    }
    itinerary.texts.push_back({std::move(parts), MainLanguage(found, /*aside=*/target)});
  }
  return itinerary;
}

}  // namespace tercuman::server
