#pragma once

#include <cmath>
#include <cstdint>
#include <map>

#include "absl/time/time.h"

namespace tercuman::server {

// Each caller's admitted work at one priority, and the rate at which it has lately been done.
// Callers take turns and each one's work goes in order, so these say how long its next call would
// wait. Work is in any one unit. It has no lock and no clock.
class Backlog {
 public:
  // Calls run side by side, so when the first ends, others are nearly done. `batched` is how much
  // work the workers hold at once. A caller starts with that much counted as done.
  void Add(uint64_t caller, int64_t work, absl::Time now, int64_t batched) {
    const Line first{.since = now, .done = static_cast<double>(batched)};
    lines_.try_emplace(caller, first).first->second.work += work;
  }

  void Remove(uint64_t caller, int64_t work, bool completed, absl::Time now) {
    Line& line = lines_.at(caller);
    line.work -= work;
    if (line.work == 0) {
      lines_.erase(caller);
    } else if (completed) {
      const double seconds = absl::ToDoubleSeconds(now - line.since);
      const double kept = std::exp(-seconds / kMemorySeconds);
      line = {line.work, now, line.seconds * kept + seconds,
              line.done * kept + static_cast<double>(work)};
    }
  }

  // Zero until the caller's rate is known.
  absl::Duration Wait(uint64_t caller) const {
    const auto found = lines_.find(caller);
    if (found == lines_.end() || found->second.seconds == 0) return absl::ZeroDuration();
    const Line& line = found->second;
    return absl::Seconds(static_cast<double>(line.work) * line.seconds / line.done);
  }

 private:
  static constexpr double kMemorySeconds = 10;

  struct Line {
    int64_t work = 0;
    absl::Time since;  // The last completion.
    double seconds = 0;
    double done = 0;
  };

  std::map<uint64_t, Line> lines_;
};

}  // namespace tercuman::server
