#pragma once

#include <google/protobuf/message.h>

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"

namespace tercuman::server {

// A request's message as it arrived.
struct Wire {
  enum class Encoding { kBinary, kJson };  // Protocol Buffers' own, or their mapping to JSON.

  std::string_view bytes;
  Encoding encoding = Encoding::kBinary;
  size_t max_texts = 0;
};

// Fills `message`, which has an arena to itself. INVALID_ARGUMENT names the cause.
//
// An empty string takes two bytes on the wire and about fifty in memory. So this stops, with
// RESOURCE_EXHAUSTED, as soon as there are far more values than any request within the limits has.
absl::Status ReadMessage(const Wire& wire, google::protobuf::Message& message);

}  // namespace tercuman::server
