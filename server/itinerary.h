#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/text/format.h"
#include "server/catalog.h"

namespace tercuman::server {

// What becomes of the texts of one language.
struct Way {
  Route route;
  std::string detected_language;  // Empty if the caller named the source, or it cannot be told.
  bool unserved = false;          // The texts need translating, and there is no route.
};

// The way of each text of a request.
struct Itinerary {
  std::vector<Way> ways;  // In the order of their first texts.
  std::vector<size_t> way_of_text;
  std::vector<int> confidence_of_text;  // As in Detection. Empty if the caller named the source.

  const Way& Of(size_t text) const { return ways[way_of_text[text]]; }
};

// Those of a text that went that way, as logs and metrics spell them.
std::vector<const char*> WarningNames(const Translation& translation, const Way& way);

// Routes each text by its detected language.
Itinerary DetectWays(Models models, std::span<const std::string> texts, Format format,
                     const std::string& target);

}  // namespace tercuman::server
