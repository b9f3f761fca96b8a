#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "absl/status/status.h"

// When to repeat a call that gRPC's own retries have given up on. They stop after five attempts,
// and never repeat a call once headers have come, as they do with a proxy's error page.
namespace tercuman::client {

// The trailer with the server's hint, and the key of the status payload that keeps it.
inline constexpr char kPushback[] = "grpc-retry-pushback-ms";

// How long the server asked the caller to wait, if it refused the call for now.
std::optional<std::chrono::milliseconds> RetryHint(const absl::Status& status);

// The wait after a call's `failures`th failure, or nothing if another try would fail alike.
// Do not ask about a call that you cancelled yourself.
std::optional<std::chrono::milliseconds> RetryDelay(const absl::Status& status, int failures);

// Repeats calls to one server, for as long as it is full or away and patience lasts. Thread-safe.
class Retrier {
 public:
  // One try. It clears `repeatable` once part of its result has been used.
  using Attempt = std::function<absl::Status(bool& repeatable)>;

  explicit Retrier(double patience_seconds) : patience_seconds_(patience_seconds) {}

  // The status of the last try.
  absl::Status Run(const Attempt& attempt, const std::stop_token& stop = {});

 private:
  const double patience_seconds_;
  std::atomic<bool> server_has_answered_ = false;
};

}  // namespace tercuman::client
