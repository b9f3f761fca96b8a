#include "client/eval/report.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/io/table.h"

namespace tercuman::client {
namespace {

using Json = nlohmann::ordered_json;
using System = EvalReport::System;

Table ScoreTable(const EvalReport& report) {
  Table table = {.rows = {{"system"}}, .text_columns = 1};
  for (const Metric& metric : kMetrics) {
    table.rows[0].insert(table.rows[0].end(), {metric.name, "95% interval"});
  }
  for (const System& system : report.systems) {
    auto& row = table.rows.emplace_back(1, system.name);
    for (const Finding& finding : system.findings) {
      row.push_back(absl::StrFormat("%.2f", finding.score.value));
      row.push_back(absl::StrFormat("%.2f to %.2f", finding.score.low, finding.score.high));
    }
  }
  return table;
}

Table DifferenceTable(const EvalReport& report) {
  Table table = {.rows = {{"against " + report.systems[0].name}}, .text_columns = 1};
  for (const Metric& metric : kMetrics) {
    table.rows[0].insert(table.rows[0].end(), {metric.name, "95% interval", "p"});
  }
  for (size_t i = 1; i < report.systems.size(); ++i) {
    auto& row = table.rows.emplace_back(1, report.systems[i].name);
    for (const Finding& finding : report.systems[i].findings) {
      const Estimate& difference = finding.difference;
      row.push_back(absl::StrFormat("%+.2f", difference.value));
      row.push_back(absl::StrFormat("%+.2f to %+.2f", difference.low, difference.high));
      row.push_back(
          absl::StrFormat("%.*f", report.resampling.samples > 1000 ? 5 : 3, finding.p_value));
    }
  }
  return table;
}

Table SpeedTable(const EvalReport& report) {
  Table table = {.rows = {{"system", "warnings", "seconds", "lines/s", "tokens/s", "cached"}},
                 .text_columns = 2};
  for (const System& system : report.systems) {
    if (!system.work) continue;
    const ServerWork& work = *system.work;
    table.rows.push_back(
        {system.name,
         work.warnings.empty() ? "-" : absl::StrJoin(work.warnings, ", ", absl::PairFormatter(" ")),
         absl::StrFormat("%.2f", work.seconds),
         absl::StrFormat("%.1f", report.lines / work.seconds),
         absl::StrFormat("%.0f", work.target_tokens / work.seconds),
         absl::StrCat(100 * work.cached_sentences / std::max<int64_t>(1, work.sentences), "%")});
  }
  return table;
}

Json Interval(const Estimate& estimate) { return Json::array({estimate.low, estimate.high}); }

Json Describe(const System& system, size_t lines, bool compared) {
  Json json = {{"name", system.name}};
  for (size_t i = 0; i < kMetrics.size(); ++i) {
    const std::string key = kMetrics[i].key;
    const Finding& finding = system.findings[i];
    json[key] = finding.score.value;
    json[key + "_interval"] = Interval(finding.score);
    if (!compared) continue;
    json[key + "_difference"] = finding.difference.value;
    json[key + "_difference_interval"] = Interval(finding.difference);
    json[key + "_p_value"] = finding.p_value;
  }
  if (!system.work) return json;
  const ServerWork& work = *system.work;
  json["model"] = work.model;
  json["revision"] = work.revision;
  json["seconds"] = work.seconds;
  json["lines_per_second"] = lines / work.seconds;
  json["target_tokens_per_second"] = work.target_tokens / work.seconds;
  json["sentences"] = work.sentences;
  json["cached_sentences"] = work.cached_sentences;
  json["warnings"] = work.warnings;
  return json;
}

}  // namespace

std::string EvalReport::ToText() const {
  std::string text;
  for (const Table& table : {ScoreTable(*this), DifferenceTable(*this), SpeedTable(*this)}) {
    if (table.rows.size() > 1) absl::StrAppend(&text, table.ToText(), "\n");
  }
  absl::StrAppendFormat(&text, "Lines: %d. References: %d. Tokenizer: %s. Samples: %d. Seed: %d.\n",
                        lines, references, tokenizer, resampling.samples, resampling.seed);
  return text;
}

std::string EvalReport::ToJson() const {
  Json json = Describe(systems[0], lines, /*compared=*/false);
  json["lines"] = lines;
  json["references"] = references;
  json["tokenizer"] = tokenizer;
  json["samples"] = resampling.samples;
  json["seed"] = resampling.seed;
  json["versus"] = Json::array();
  for (size_t i = 1; i < systems.size(); ++i) {
    json["versus"].push_back(Describe(systems[i], lines, /*compared=*/true));
  }
  // A file's name need not be UTF-8.
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tercuman::client
