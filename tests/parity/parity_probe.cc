// parity_probe FOLDER tokens|float32|int8 answers the parity tests, one JSON object a line.
//
// With "tokens", no weights are read:
//   {"text", "from", "to"}    gives {"source", "target_prefix"}. No languages means the task.
//   {"ids"}                   gives {"text"}, the target text that they spell
// With a precision:
//   {"source", "target"}      gives {"logits"} after each of the target's prefixes
//   {"source", "target", "top"}                    gives {"top"}, only the best token of each
//   {"source", and any members of SearchOptions}   gives {"tokens", "log_probability", "cut"}
//   {}                        gives {"bytes", "estimate"} of the weights

#include <algorithm>
#include <iostream>
#include <latch>
#include <string>
#include <thread>

#include "engine/base/status_macros.h"
#include "engine/batching/scheduler.h"
#include "engine/loaded_model.h"
#include "engine/model/forced_pass.h"
#include "nlohmann/json.hpp"

namespace tercuman {
namespace {

using Json = nlohmann::json;
using Ids = std::vector<int32_t>;

Json Encode(const Checkpoint& checkpoint, const Json& question) {
  Direction direction = checkpoint.task().value_or(Task()).direction;
  const std::string from = question.value("from", "");
  const std::string to = question.value("to", "");
  for (const Direction& each : checkpoint.directions()) {
    if (each.source_language == from && each.target_language == to) direction = each;
  }
  Ids source = direction.source_prefix;
  const std::string text = question["text"];
  for (const Token& token : checkpoint.tokenizer()->Encode(text, Tokenizer::Side::kSource)) {
    source.push_back(token.id);
  }
  source.insert(source.end(), direction.source_suffix.begin(), direction.source_suffix.end());
  return {{"source", source}, {"target_prefix", direction.target_prefix}};
}

Json Decode(const Tokenizer& tokenizer, const Json& question) {
  return {{"text", tokenizer.Decode(question["ids"].get<Ids>(), Tokenizer::Side::kTarget).text}};
}

Json Logits(const Model& model, const Json& question) {
  Workspace work;
  ForcedPass(model, question["source"].get<Ids>(), question["target"].get<Ids>(), work);
  model.projection.logits.Apply(work.x, work.scores, work.dense);
  Json answer;
  for (int i = 0; i < work.scores.rows(); ++i) {
    const std::span row(work.scores[i], work.scores.columns());
    if (question.contains("top")) {
      answer["top"].push_back(std::ranges::max_element(row) - row.begin());
      continue;
    }
    Json& logits = answer["logits"][i];
    for (const float logit : row) logits.push_back(logit < kBannedLogit ? Json() : Json(logit));
  }
  return answer;
}

Job Search(const LoadedModel& loaded, Json& line, std::latch& left) {
  return {.model = loaded.model,
          .source = line["source"],
          .search = {.beam_size = line.value("beam_size", 1),
                     .max_tokens = line.value("max_tokens", 0),
                     .min_tokens = line.value("min_tokens", 0),
                     .length_penalty = line.value("length_penalty", 1.F),
                     .exact = line.value("exact", true),
                     .prefix = line.value("prefix", Ids()),
                     .no_repeat_ngram = line.value("no_repeat_ngram", 0),
                     .repetition_penalty = line.value("repetition_penalty", 1.F)},
          .done = [&](absl::StatusOr<JobResult> result) {
            line = {{"tokens", result.value().tokens},
                    {"log_probability", result->log_probability},
                    {"cut", result->cut}};
            left.count_down();
          }};
}

// This and the next put each line's answer in its place.
absl::Status AskTokenizer(const char* folder, std::vector<Json>& lines) {
  TERCUMAN_ASSIGN_OR_RETURN(const auto checkpoint, Checkpoint::Open(folder));
  for (Json& line : lines) {
    line =
        line.contains("text") ? Encode(*checkpoint, line) : Decode(*checkpoint->tokenizer(), line);
  }
  return absl::OkStatus();
}

absl::Status AskModel(const char* folder, Precision precision, std::vector<Json>& lines) {
  const int threads = std::min(4U, std::thread::hardware_concurrency());
  TERCUMAN_ASSIGN_OR_RETURN(const auto loaded,
                            LoadModel(folder, {.precision = precision, .threads = threads}));
  std::latch left(lines.size());
  std::vector<Job> jobs;
  for (Json& line : lines) {
    if (line.contains("target")) {
      line = Logits(*loaded->model, line);
    } else if (line.empty()) {
      line = {{"bytes", loaded->weight_bytes},
              {"estimate", Checkpoint::Open(folder).value()->EstimateWeightBytes(precision)}};
    } else {
      jobs.push_back(Search(*loaded, line, left));
    }
  }
  left.count_down(std::ssize(lines) - std::ssize(jobs));
  const auto scheduler = Scheduler::Start({.threads = threads});
  scheduler->Submit(std::move(jobs), Priority::kBulk, 0);
  left.wait();
  return absl::OkStatus();
}

int Main(const char* folder, std::string_view mode) {
  std::vector<Json> lines;
  for (std::string line; std::getline(std::cin, line);) lines.push_back(Json::parse(line));
  const Precision precision = mode == "int8" ? Precision::kInt8 : Precision::kFloat32;
  const absl::Status status =
      mode == "tokens" ? AskTokenizer(folder, lines) : AskModel(folder, precision, lines);
  if (!status.ok()) {
    std::cerr << status << '\n';
    return 1;
  }
  for (const Json& line : lines) std::cout << line << '\n';
  return 0;
}

}  // namespace
}  // namespace tercuman

int main(int argc, char** argv) { return argc == 3 ? tercuman::Main(argv[1], argv[2]) : 2; }
