#pragma once

#include <random>

namespace tercuman::server {

// This thread's generator. It is not for secrets.
inline std::mt19937_64& Random() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return generator;
}

}  // namespace tercuman::server
