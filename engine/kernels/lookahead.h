#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tercuman {

// Memory that will be read soon, in that order. A dense product leaves the memory bus mostly idle,
// so it fetches these meanwhile. They are only hints: nothing is read through them.
class Lookahead {
 public:
  void Clear() {
    runs_.clear();
    next_ = 0;
  }

  void Add(const void* address, size_t size) {
    const auto* first = static_cast<const int8_t*>(address);
    if (next_ < runs_.size() && runs_.back().data() + runs_.back().size() == first) {
      runs_.back() = {runs_.back().data(), runs_.back().size() + size};
    } else {
      runs_.emplace_back(first, size);
    }
  }

  // Where to fetch the next `size` bytes, which may pass the end of a run. Null once none is left.
  const int8_t* Take(size_t size) {
    if (next_ == runs_.size()) return nullptr;
    std::span<const int8_t>& run = runs_[next_];
    const int8_t* piece = run.data();
    if (size < run.size()) {
      run = run.subspan(size);
    } else {
      ++next_;
    }
    return piece;
  }

 private:
  std::vector<std::span<const int8_t>> runs_;
  size_t next_ = 0;
};

}  // namespace tercuman
