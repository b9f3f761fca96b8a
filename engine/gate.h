#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace tercuman {

// Whether a caller may hold `own` of something shared, if that leaves `left`. Alone it gets seven
// eighths. Several who all want more tend to equal parts, and still leave room for a newcomer.
inline bool IsFairShare(uint64_t own, uint64_t left) { return own / 7 <= left; }

// The bound on one priority's unfinished sentences. A caller that has none may take all the room
// there is, and one that has some only a fair share. Thread-safe.
class Gate {
 public:
  Gate(std::string_view name, int64_t limit) : name_(name), limit_(limit) {}

  // Whether `sentences` more would be admitted now.
  absl::Status Check(uint64_t caller, int64_t sentences) const {
    const std::lock_guard lock(mutex_);
    return Fits(caller, sentences);
  }

  absl::Status Admit(uint64_t caller, int64_t sentences) {
    const std::lock_guard lock(mutex_);
    absl::Status status = Fits(caller, sentences);
    if (status.ok()) Add(caller, sentences);
    return status;
  }

  void Release(uint64_t caller, int64_t sentences) {
    const std::lock_guard lock(mutex_);
    Add(caller, -sentences);
  }

  int64_t limit() const { return limit_; }

  int64_t unfinished() const {
    const std::lock_guard lock(mutex_);
    return unfinished_;
  }

 private:
  absl::Status Fits(uint64_t caller, int64_t sentences) const {
    if (sentences > limit_) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "The request has more than %d sentences, which is all that the %s queue holds. Send it "
          "in parts.",
          limit_, name_));
    }
    const int64_t left = limit_ - unfinished_ - sentences;
    if (left < 0) {
      return absl::UnavailableError(
          absl::StrFormat("The %s queue is full, with %d of %d sentences. Try again shortly.",
                          name_, unfinished_, limit_));
    }
    const auto own = by_caller_.find(caller);
    if (sentences == 0 || own == by_caller_.end() || IsFairShare(own->second + sentences, left)) {
      return absl::OkStatus();
    }
    return absl::UnavailableError(absl::StrFormat(
        "The %s queue is full for this caller, who has %d of its %d sentences. Try again shortly.",
        name_, own->second, limit_));
  }

  void Add(uint64_t caller, int64_t sentences) {
    unfinished_ += sentences;
    by_caller_[caller] += sentences;
    if (by_caller_[caller] == 0) by_caller_.erase(caller);
  }

  const std::string_view name_;
  const int64_t limit_;
  mutable std::mutex mutex_;
  int64_t unfinished_ = 0;
  std::map<uint64_t, int64_t> by_caller_;
};

}  // namespace tercuman
