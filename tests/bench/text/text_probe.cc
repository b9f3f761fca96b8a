// Runs the text layer for the measurements in this folder. Records on standard input and output
// end with a NUL, and their fields are parted by U+001F.
//
//   split      In: a text. Out: its sentences.
//   wraps      In: a text. Out: the offsets of the line feeds that lie inside its sentences.
//   translate  In: a text, then pairs of glossary terms. Out: translation, score, warnings.
//   bare       The same with no text layer: each record goes to the model whole.
//   echo       As translate, but a stand-in for the model answers at once.
//
// A last record holds the totals as JSON.

#include <ctime>
#include <iostream>
#include <latch>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "engine/batching/scheduler.h"
#include "engine/text/document.h"
#include "engine/text/sentences.h"
#include "engine/translator.h"

ABSL_FLAG(std::string, model, "", "A model's folder");
ABSL_FLAG(std::string, prepared, "", "Where prepared weights are kept");
ABSL_FLAG(std::string, language, "de", "The target language, or for split and wraps the text's");
ABSL_FLAG(std::string, format, "plain", "plain, html, xml or markdown");
ABSL_FLAG(int, beam, 4, "The beam size");
ABSL_FLAG(int, max_tokens, 0, "Each sentence's limit, which also turns repairs off");
ABSL_FLAG(int, threads, 1, "Workers");

namespace tercuman {
namespace {

using Record = std::vector<std::string>;
constexpr const char* kFieldEnd = "\x1F";

void Print(const Record& record) { std::cout << absl::StrJoin(record, kFieldEnd) << '\0'; }
double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Answers at once, with what a real runner once answered. With none, it reverses the source.
class Replayer : public JobRunner {
 public:
  Replayer(JobRunner* real, const Direction& direction) : real_(real), direction_(direction) {}

  void Submit(std::vector<Job> jobs, Priority priority, uint64_t caller) override {
    std::vector<Job> unknown;
    for (Job& job : jobs) {
      if (real_ == nullptr) {
        job.done(Reversed(job));
      } else if (const JobResult* result = Find(job)) {
        job.done(*result);
      } else {
        job.done = [this, key = KeyOf(job), done = job.done](absl::StatusOr<JobResult> result) {
          Keep(key, result.value());
          done(std::move(result));
        };
        unknown.push_back(std::move(job));
      }
    }
    if (!unknown.empty()) real_->Submit(std::move(unknown), priority, caller);
  }
  void SweepCancelled() override {}

 private:
  using Key = std::tuple<std::vector<int32_t>, std::vector<int32_t>, int, float>;
  static Key KeyOf(const Job& job) {
    return {job.source, job.search.banned_tokens, job.search.no_repeat_ngram,
            job.search.length_penalty};
  }

  const JobResult* Find(const Job& job) {
    const std::lock_guard lock(mutex_);
    const auto found = results_.find(KeyOf(job));
    return found == results_.end() || found->second.alignment.empty() == job.align ? nullptr
                                                                                   : &found->second;
  }

  void Keep(const Key& key, const JobResult& result) {
    const std::lock_guard lock(mutex_);
    results_.emplace(key, result);
  }

  JobResult Reversed(const Job& job) const {
    JobResult result;
    const size_t size = job.source.size();
    for (size_t at = size - direction_.source_suffix.size();
         at-- > direction_.source_prefix.size();) {
      result.tokens.push_back(job.source[at]);
      if (!job.align) continue;
      result.alignment.resize(result.tokens.size() * size);
      result.alignment[(result.tokens.size() - 1) * size + at] = 1;
    }
    return result;
  }

  JobRunner* real_;
  const Direction& direction_;
  std::mutex mutex_;
  std::map<Key, JobResult> results_;
};

// Each record is a request of its own, and all are in flight together.
Usage Translate(JobRunner& runner, const Request& base, const std::vector<Record>& records,
                std::vector<Record>& outputs) {
  const auto translator = Translator::Create(runner, {.queue_limit = {1 << 20}, .cache_bytes = 0});
  std::latch left(std::ssize(records));
  std::vector<Usage> usages(records.size());
  for (size_t i = 0; i < records.size(); ++i) {
    Request request = base;
    request.texts = {records[i][0]};
    for (size_t field = 1; field + 1 < records[i].size(); field += 2) {
      request.glossary.push_back({records[i][field], records[i][field + 1]});
    }
    const auto call =
        translator->Submit(std::move(request), [&, i](absl::StatusOr<Response> response) {
          const Translation& translation = response.value().translations[0];
          outputs[i] = {translation.text, absl::StrCat(translation.score),
                        absl::StrJoin(translation.warnings, ",")};
          usages[i] = response->usage;
          outputs[i].push_back(absl::StrCat(usages[i].repair_decodes));
          left.count_down();
        });
    if (call.ok()) continue;
    outputs[i] = {"", "0", "refused", "0"};
    left.count_down();
  }
  left.wait();
  Usage total;
  for (const Usage& usage : usages) total += usage;
  return total;
}

void TranslateBare(JobRunner& runner, const Request& base, const std::vector<Record>& records,
                   std::vector<Record>& outputs) {
  const Tokenizer& tokenizer = *base.model->tokenizer;
  const Direction& direction = base.model->directions[base.direction];
  std::latch left(std::ssize(records));
  for (size_t i = 0; i < records.size(); ++i) {
    Job job = {base.model->model,
               direction.source_prefix,
               {.beam_size = base.decoding.beam_size, .prefix = direction.target_prefix}};
    for (const Token& token : tokenizer.Encode(records[i][0], Tokenizer::Side::kSource))
      job.source.push_back(token.id);
    for (const int32_t id : direction.source_suffix) job.source.push_back(id);
    job.done = [&, i](absl::StatusOr<JobResult> result) {
      const auto side = Tokenizer::Side::kTarget;
      const bool unknown =
          std::ranges::count(result.value().tokens, tokenizer.unknown_token(side)) > 0;
      outputs[i] = {tokenizer.Decode(result->tokens, side).text, "1", unknown ? "unknown" : "",
                    "0"};
      left.count_down();
    };
    runner.Submit({job}, Priority::kInteractive, 0);
  }
  left.wait();
}

Record Split(std::string_view source, std::string_view language) {
  Record sentences;
  for (const text::Range range : text::SplitSentences(source, language))
    sentences.emplace_back(range.In(source));
  return sentences;
}

Record Wraps(std::string_view source, std::string_view language) {
  const text::Terms terms{std::string(language)};
  const text::Knows knows = [](char32_t) { return true; };
  const auto document = text::ReadDocument(source, {Format::kPlain, {language}, terms, knows});
  Record offsets;
  for (const text::Sentence& sentence : document.value().sentences) {
    for (size_t at = sentence.source.begin; at < sentence.source.end; ++at) {
      if (source[at] == '\n') offsets.push_back(absl::StrCat(at));
    }
  }
  return offsets;
}

int Main(std::string_view mode) {
  std::vector<Record> records;
  for (std::string line; std::getline(std::cin, line, '\0');)
    records.emplace_back(absl::StrSplit(line, kFieldEnd));
  const std::string language = absl::GetFlag(FLAGS_language);
  if (mode == "split" || mode == "wraps") {
    for (const Record& record : records)
      Print(mode == "split" ? Split(record[0], language) : Wraps(record[0], language));
    Print({"{}"});
    return 0;
  }

  const auto model =
      LoadModel(absl::GetFlag(FLAGS_model), {.prepared_folder = absl::GetFlag(FLAGS_prepared)});
  if (!model.ok()) {
    std::cerr << model.status() << '\n';
    return 1;
  }
  const std::map<std::string, Format> formats = {{"plain", Format::kPlain},
                                                 {"html", Format::kHtml},
                                                 {"xml", Format::kXml},
                                                 {"markdown", Format::kMarkdown}};
  const std::vector<Direction>& directions = (*model)->directions;
  const Request base = {.model = *model,
                        .direction = static_cast<size_t>(
                            std::ranges::find(directions, language, &Direction::target_language) -
                            directions.begin()),
                        .decoding = {absl::GetFlag(FLAGS_beam), absl::GetFlag(FLAGS_max_tokens)},
                        .format = formats.at(absl::GetFlag(FLAGS_format))};
  const auto scheduler = Scheduler::Start({.threads = absl::GetFlag(FLAGS_threads)});
  Replayer runner(mode == "echo" ? nullptr : scheduler.get(), directions.at(base.direction));

  std::vector<Record> outputs(records.size());
  Usage usage;
  const double start = CpuSeconds();
  if (mode == "bare") {
    TranslateBare(*scheduler, base, records, outputs);
  } else {
    usage = Translate(runner, base, records, outputs);
  }
  const double end = CpuSeconds();
  if (mode == "translate") Translate(runner, base, records, outputs);  // The layer alone.
  const double layer_seconds = CpuSeconds() - end;

  for (const Record& output : outputs) Print(output);
  Print({absl::StrFormat(
      R"({"cpu_seconds": %f, "layer_seconds": %f, "sentences": %d, "repair_decodes": %d, "repaired": [%s], "warned": [%s]})",
      end - start, layer_seconds, usage.sentences, usage.repair_decodes,
      absl::StrJoin(usage.repaired, ","), absl::StrJoin(usage.warned, ","))});
  return 0;
}

}  // namespace
}  // namespace tercuman

int main(int argc, char** argv) {
  const std::vector<char*> arguments = absl::ParseCommandLine(argc, argv);
  return tercuman::Main(arguments.size() > 1 ? arguments[1] : "translate");
}
