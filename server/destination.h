#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/catalog.h"
#include "server/request.h"

namespace tercuman::server {

// Where a request is to go, as far as is known without reading its texts.
struct Destination {
  Models models;
  std::string target;
  std::optional<Route> route;   // Nothing if each text's language is to be detected.
  std::string name;             // For the log.
  Decoding decoding;            // The caller's choices, over the model's own.
  std::string regional_target;  // As RegionalLanguage gives it, or empty.
};

// It points into `catalog`.
absl::StatusOr<Destination> FindDestination(const Catalog& catalog,
                                            const TranslateRequest& request);

}  // namespace tercuman::server
