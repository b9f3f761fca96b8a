#include "client/rpc/retry.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace tercuman::client {
namespace {

// Seconds. Until the server has answered, the likely cause is a wrong address.
constexpr double kPatienceWithNoAnswer = 2;

void Pause(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

}  // namespace

std::optional<std::chrono::milliseconds> RetryHint(const absl::Status& status) {
  const std::optional<absl::Cord> hint = status.GetPayload(kPushback);
  int milliseconds = 0;
  if (!hint || !absl::SimpleAtoi(std::string(*hint), &milliseconds) || milliseconds < 0) return {};
  return std::chrono::milliseconds(milliseconds);
}

std::optional<std::chrono::milliseconds> RetryDelay(const absl::Status& status, int failures) {
  // gRPC's server cancels a call that arrives just as it stops. A proxy that loses its replica
  // answers with HTTP 502 (UNAVAILABLE) or 500 (UNKNOWN), or resets a reply that it had begun.
  const bool passing =
      absl::IsUnavailable(status) || absl::IsCancelled(status) || absl::IsUnknown(status) ||
      (absl::IsInternal(status) && absl::StrContains(status.message(), "RST_STREAM"));
  if (!passing) return std::nullopt;
  return RetryHint(status).value_or(std::chrono::milliseconds(25 << std::min(failures, 6)));
}

absl::Status Retrier::Run(const Attempt& attempt, const std::stop_token& stop) {
  std::chrono::steady_clock::time_point first_failure;
  for (int attempts = 1;; ++attempts) {
    bool repeatable = true;
    absl::Status status = attempt(repeatable);
    if (status.ok() || RetryHint(status)) server_has_answered_ = true;
    if (attempts == 1) first_failure = std::chrono::steady_clock::now();
    const auto delay = RetryDelay(status, attempts);
    const std::chrono::duration<double> patience(
        server_has_answered_ ? patience_seconds_
                             : std::min(patience_seconds_, kPatienceWithNoAnswer));
    if (!repeatable || !delay || stop.stop_requested() ||
        std::chrono::steady_clock::now() - first_failure >= patience) {
      return status;
    }
    Pause(*delay, stop);
  }
}

}  // namespace tercuman::client
