#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <utility>

#include "absl/time/time.h"
#include "engine/batching/scheduler.h"

namespace tercuman::server {

// What the probes answer. Neither answer depends on how full the queues are. Thread-safe.
class Health {
 public:
  static constexpr char kNotLive[] = "Work waits, and no worker makes a step.";
  static constexpr char kNotReady[] = "The server is starting or stopping.";

  Health(std::function<Scheduler::Load()> load, absl::Duration stall_timeout)
      : load_(std::move(load)), stall_timeout_(stall_timeout) {}

  // False while work waits and no worker has made a step for `stall_timeout`.
  bool live() const { return absl::FromChrono(load_().stalled) < stall_timeout_; }

  // True from the end of the warm-up until the server is told to stop.
  bool ready() const { return ready_; }
  void set_ready(bool ready) { ready_ = ready; }

 private:
  const std::function<Scheduler::Load()> load_;
  const absl::Duration stall_timeout_;
  std::atomic<bool> ready_ = false;
};

}  // namespace tercuman::server
