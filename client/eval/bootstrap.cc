#include "client/eval/bootstrap.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace tercuman::client {
namespace {

// One system's counts, summed.
struct Sums {
  Counts whole;
  std::vector<Counts> samples;
};

Sums Resample(const std::vector<Counts>& lines, const Resampling& resampling) {
  Sums sums = {.samples = std::vector<Counts>(resampling.samples)};
  for (const Counts& line : lines) sums.whole += line;
  // The standard fixes this engine's output, but not that of its distributions.
  std::mt19937_64 random(resampling.seed);
  for (Counts& sample : sums.samples) {
    for (size_t i = 0; i < lines.size(); ++i) sample += lines[random() % lines.size()];
  }
  return sums;
}

Estimate WithInterval(double value, std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t tail = samples.size() * 25 / 1000;
  return {.value = value, .low = samples[tail], .high = samples[samples.size() - 1 - tail]};
}

Finding Compare(const Sums& system, const Sums& first, const Metric& metric) {
  const double score = metric.score(system.whole);
  const double difference = score - metric.score(first.whole);
  std::vector<double> scores;
  std::vector<double> differences;
  for (size_t i = 0; i < system.samples.size(); ++i) {
    scores.push_back(metric.score(system.samples[i]));
    differences.push_back(scores.back() - metric.score(first.samples[i]));
  }
  // Moved to lie around zero, the samples show what chance alone does to two equal systems.
  const auto as_large = std::ranges::count_if(differences, [&](double sample) {
    return std::abs(sample - difference) >= std::abs(difference);
  });
  const double p_value = (as_large + 1.0) / (differences.size() + 1.0);
  return {.score = WithInterval(score, std::move(scores)),
          .difference = WithInterval(difference, std::move(differences)),
          .p_value = p_value};
}

}  // namespace

std::vector<Findings> PairedBootstrap(const std::vector<std::vector<Counts>>& systems,
                                      const Resampling& resampling) {
  std::vector<Sums> sums;
  std::vector<Findings> all;
  for (const std::vector<Counts>& lines : systems) {
    sums.push_back(Resample(lines, resampling));
    Findings& findings = all.emplace_back();
    for (size_t i = 0; i < kMetrics.size(); ++i) {
      findings[i] = Compare(sums.back(), sums.front(), kMetrics[i]);
    }
  }
  return all;
}

}  // namespace tercuman::client
