#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/files/format.h"
#include "client/files/plan.h"

// What `translate` tells the user about its work.
namespace tercuman::client::files {

struct Warning {
  int64_t line = 0;
  std::string key;
  std::string name;
};

struct Outcome {
  Task task;
  absl::Status status;
  bool written = false;
  int64_t translated = 0;  // Lines, paragraphs, runs of cues or entries.
  int64_t warning_count = 0;
  std::vector<Warning> warnings;  // Only for JSON.
};

// "en.json:12 (menu.open)".
std::string WithKey(std::string place, std::string_view key);

// Writes the answer's warnings to standard error, and its score if that is below `review_below`.
void SayDoubts(std::string_view place, const Answer& answer, double review_below);

// Why --strict refuses an output.
absl::Status StrictFailure(int64_t warnings);

std::string SummaryOfFolder(const Plan& plan, const std::vector<Outcome>& outcomes);
std::string SummaryAsJson(const Plan& plan, const std::vector<Outcome>& outcomes);

// A bar on the status line, which goes when this does.
class Progress {
 public:
  // By the sizes of the files, if they have any.
  explicit Progress(const std::vector<Task>& tasks);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Add(double bytes) { done_ += bytes; }
  void Show(int64_t texts, std::string_view name) const;

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double total_ = 0;
  double done_ = 0;
};

}  // namespace tercuman::client::files
