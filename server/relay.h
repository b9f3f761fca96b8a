#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/translator.h"
#include "server/call_record.h"
#include "server/itinerary.h"

namespace tercuman::server {

struct Relayed {
  Response response;
  std::vector<ModelUsage> by_model;  // The usage of each leg.
};

struct RelaySetup {
  Translator& translator;

  // Its model and direction serve only to check the options, when the itinerary is not one leg.
  Request request;
  std::shared_ptr<const Itinerary> itinerary;  // Its catalog must last until `done`.

  // Runs the start of a second leg, which may be too slow for the worker that ended the first.
  std::function<void(std::function<void()>)> defer;

  std::function<void(absl::StatusOr<Relayed>)> done;
  std::function<void(Piece, const Way&)> on_piece;
};

// Translator::Submit for a request whose texts, or their parts, go different ways, some through two
// models. It keeps that function's contract, but a refusal after the first check also comes through
// `done`.
absl::StatusOr<std::shared_ptr<Call>> Relay(RelaySetup setup);

}  // namespace tercuman::server
