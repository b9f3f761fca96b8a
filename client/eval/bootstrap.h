#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "client/eval/metrics.h"

// How much of a score, or of a difference between two, is the luck of the test set.
namespace tercuman::client {

struct Metric {
  const char* key;
  const char* name;
  double (*score)(const Counts&);
};

inline constexpr std::array kMetrics = {Metric{"bleu", "BLEU", Bleu}, Metric{"chrf", "chrF", Chrf}};

// With the bounds of its 95% confidence interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct Finding {
  Estimate score;
  Estimate difference;  // This system's score, less that of the first.
  double p_value = 1;   // Two-sided, for there being no difference.
};

using Findings = std::array<Finding, kMetrics.size()>;

struct Resampling {
  int samples = 1000;
  uint64_t seed = 1;
};

// Takes each system's counts for the same lines, of which there is at least one. Each sample draws
// as many lines with replacement, and the same ones for every system.
std::vector<Findings> PairedBootstrap(const std::vector<std::vector<Counts>>& systems,
                                      const Resampling& resampling);

}  // namespace tercuman::client
