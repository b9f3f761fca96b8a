#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/backlog.h"
#include "server/metrics.h"
#include "server/request.h"
#include "server/service_options.h"

namespace tercuman::server {

// What an admitted call holds until it ends.
struct Claim {
  Priority priority = Priority::kBulk;
  uint64_t caller = 0;
  size_t bytes = 0;
  int64_t work = 0;
};

// Decides which calls are let in, and at what priority. Thread-safe.
class Admission {
 public:
  Admission(const ServiceOptions& options, Metrics& metrics)
      : options_(options), metrics_(metrics) {}

  // RESOURCE_EXHAUSTED if the request can never fit. `fixed` is the priority of the caller's key.
  absl::StatusOr<Claim> Assess(const TranslateRequest& request, uint64_t caller,
                               std::optional<Priority> fixed) const;

  // UNAVAILABLE if it does not fit now. After OK, call Release.
  absl::Status Charge(const Claim& claim, absl::Time deadline);
  void Release(const Claim& claim, const CallRecord& record);

  absl::Duration RetryDelay(Priority priority);

 private:
  struct Account {
    Held held;
    std::map<uint64_t, size_t> bytes_by_caller;
    Backlog backlog;
    absl::Duration last_queue_wait;
  };

  const ServiceOptions options_;
  Metrics& metrics_;
  std::mutex mutex_;
  Account accounts_[kPriorities];
};

}  // namespace tercuman::server
