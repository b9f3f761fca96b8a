#include "client/files/report.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/files/spelling.h"
#include "client/io/terminal.h"

namespace tercuman::client::files {
namespace {

std::string Count(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace

std::string WithKey(std::string place, std::string_view key) {
  if (key.empty()) return place;
  const std::string quoted = QuoteJson(key);  // So that it holds no control character.
  return absl::StrCat(place, " (", quoted.substr(1, quoted.size() - 2), ")");
}

void SayDoubts(std::string_view place, const Answer& answer, double review_below) {
  for (const std::string& warning : answer.warnings)
    Say(absl::StrCat(place, ": warning: ", warning));
  if (answer.score < review_below) {
    Say(absl::StrFormat("%s: review: the score is %.2f", place, answer.score));
  }
}

absl::Status StrictFailure(int64_t warnings) {
  return absl::FailedPreconditionError(
      absl::StrCat(Count(warnings, "warning"), ", and --strict allows none."));
}

std::string SummaryOfFolder(const Plan& plan, const std::vector<Outcome>& outcomes) {
  constexpr size_t kNamed = 5;
  std::string text = absl::StrCat(
      "Wrote ", Count(std::ranges::count(outcomes, true, &Outcome::written), "file"), ".");
  const auto failed = std::ranges::count_if(outcomes, [](auto& one) { return !one.status.ok(); });
  if (failed > 0) absl::StrAppend(&text, " ", failed, " failed.");
  if (!plan.kept.empty()) {
    absl::StrAppend(&text, " Kept ", Count(plan.kept.size(), "existing file"),
                    ", which --overwrite would replace.");
  }
  if (const size_t count = plan.unknown.size(); count > 0) {
    absl::StrAppend(&text, " Skipped ", Count(count, "other file"), ": ",
                    absl::StrJoin(std::span(plan.unknown).first(std::min(count, kNamed)), ", "),
                    count > kNamed ? ", ..." : "");
  }
  return text;
}

std::string SummaryAsJson(const Plan& plan, const std::vector<Outcome>& outcomes) {
  using Json = nlohmann::ordered_json;
  Json files = Json::array();
  for (const Outcome& one : outcomes) {
    Json warnings = Json::array();
    for (const Warning& warning : one.warnings) {
      warnings.push_back({{"line", warning.line}, {"key", warning.key}, {"warning", warning.name}});
    }
    files.push_back({{"input", one.task.input},
                     {"output", one.task.output},
                     {"format", one.task.format->name},
                     {"written", one.written},
                     {"translated", one.translated},
                     {"warnings", std::move(warnings)},
                     {"error", one.status.message()}});
  }
  const Json summary = {
      {"files", std::move(files)}, {"kept", plan.kept}, {"skipped", plan.unknown}};
  // A file's name need not be UTF-8.
  return summary.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Progress::Progress(const std::vector<Task>& tasks) {
  for (const Task& task : tasks) {
    std::error_code unknown;
    const auto size = std::filesystem::file_size(task.input, unknown);
    if (!unknown) total_ += size;
  }
}

Progress::~Progress() { ShowStatus(""); }

void Progress::Show(int64_t texts, std::string_view name) const {
  constexpr int kWidth = 24;
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  std::string text = absl::StrFormat("%d texts, %.0f a second", texts, texts / seconds);
  if (total_ > 0 && done_ > 0) {
    const double share = std::min(1.0, done_ / total_);
    const int left = static_cast<int>(seconds * (1 - share) / share);
    text = absl::StrFormat("[%-*s] %3.0f%%  %d:%02d left  %s", kWidth,
                           std::string(static_cast<int>(share * kWidth), '#'), 100 * share,
                           left / 60, left % 60, text);
  }
  ShowStatus(absl::StrCat(text, "  ", name));
}

}  // namespace tercuman::client::files
