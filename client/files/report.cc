#include "client/files/report.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/files/json_tree.h"
#include "client/io/terminal.h"

namespace tercuman::client::files {
namespace {

std::string Count(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

template <typename T, typename Write>
std::string JsonList(const std::vector<T>& items, Write write) {
  const auto append = [&](std::string* out, const T& item) { *out += write(item); };
  return absl::StrCat("[", absl::StrJoin(items, ",", append), "]");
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
  const auto warning = [](const Warning& one) {
    return absl::StrFormat(R"({"line":%d,"key":%s,"warning":%s})", one.line, QuoteJson(one.key),
                           QuoteJson(one.name));
  };
  const auto file = [&](const Outcome& one) {
    return absl::StrFormat(
        "\n"
        R"({"input":%s,"output":%s,"format":"%s","written":%v,"translated":%d,"warnings":%s,"error":%s})",
        QuoteJson(one.task.input), QuoteJson(one.task.output), one.task.format->name, one.written,
        one.translated, JsonList(one.warnings, warning), QuoteJson(one.status.message()));
  };
  return absl::StrFormat(R"({"files":%s,"kept":%s,"skipped":%s})", JsonList(outcomes, file),
                         JsonList(plan.kept, QuoteJson), JsonList(plan.unknown, QuoteJson));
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
