#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/text/format.h"
#include "engine/text/range.h"
#include "server/catalog.h"
#include "server/detection.h"

namespace tercuman::server {

// What becomes of the text in one language.
struct Way {
  Route route;
  std::string detected_language;  // Empty if the caller named the source, or it cannot be told.
  bool unserved = false;          // The text needs translating, and there is no route.
};

// Bytes of a text that go one way.
struct Part {
  text::Range source;
  size_t way = 0;
};

// The ways of a request's texts.
struct Itinerary {
  struct Text {
    std::vector<Part> parts;  // One, unless several languages were detected.
    Detection detection;      // The main one. It has no language if the caller named the source.
  };

  std::vector<Way> ways;  // In the order of their first parts.
  std::vector<Text> texts;

  // Those of that text's translation, as logs and metrics spell them.
  std::vector<const char*> WarningNames(size_t text, const Translation& translation) const;
};

// Sends every text by one route.
Itinerary OneWay(Route route, std::span<const std::string> texts);

// Routes each text, or each part of one, by its detected language.
Itinerary DetectWays(Models models, std::span<const std::string> texts, Format format,
                     const std::string& target);

}  // namespace tercuman::server
