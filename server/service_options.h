#pragma once

#include <cstddef>

namespace tercuman::server {

struct ServiceOptions {
  size_t max_texts = 4096;
  // A translation of this much still fits the 4 MiB that gRPC's clients accept by default.
  size_t max_request_bytes = size_t{2} << 20;

  // For each priority: what its requests may be charged, from admission until the reply is sent.
  // The engine's queue bounds the work; this bounds the text, which a slow reader keeps alive.
  size_t max_held_bytes = size_t{32} << 20;

  // A request with no priority is interactive if it is within both.
  size_t interactive_texts = 16;
  size_t interactive_bytes = 2048;

  int workers = 1;  // The engine's.
  bool log_calls = true;

  // What a transport takes beside the text, so that a request near a limit is refused by the
  // service, which names the flag.
  size_t framing_bytes() const { return 8 * max_texts + (1 << 20); }
};

}  // namespace tercuman::server
