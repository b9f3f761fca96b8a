// `tercuman eval`.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/commands.h"
#include "client/eval/report.h"
#include "client/eval/test_set.h"
#include "client/eval/tokenizer.h"
#include "client/io/output_file.h"
#include "client/io/terminal.h"
#include "client/io/text_list.h"
#include "engine/base/status_macros.h"
#include "tercuman/v1/translation.pb.h"

namespace tercuman::client {
namespace {

using System = EvalCommand::System;

struct Collector : TranslationSink {
  absl::Status Add(const Segment&, const v1::Translation& translation, bool) override {
    // A model may write a line break, which would shift the lines of a saved file.
    std::ranges::replace(lines.emplace_back(translation.text()), '\n', ' ');
    for (const int warning : translation.warnings()) ++work.warnings[WarningName(warning)];
    return absl::OkStatus();
  }

  void EndCall(const std::string& model, const std::string& revision,
               const v1::Usage& usage) override {
    if (!model.empty()) {
      work.model = model;
      work.revision = revision;
    }
    work.sentences += usage.sentences();
    work.cached_sentences += usage.cached_sentences();
    work.target_tokens += usage.target_tokens();
    ShowStatus(absl::StrCat(lines.size(), " of ", expected, " lines"));
  }

  size_t expected = 0;
  Lines lines;
  ServerWork work;
};

// Has the system's server translate the input, and saves the result if asked.
absl::StatusOr<Collector> Translate(const System& system, const std::string& path,
                                    const Lines& input) {
  RequestOptions request = system.request;
  if (!system.glossary.empty()) {
    TERCUMAN_ASSIGN_OR_RETURN(request.glossary,
                              ReadGlossary(system.glossary, "UTF-8", request.from, request.to));
  }
  std::unique_ptr<OutputFile> output;
  if (!system.output.empty()) {
    TERCUMAN_ASSIGN_OR_RETURN(output, OutputFile::Create(system.output));
  }
  TERCUMAN_ASSIGN_OR_RETURN(const Connection server, Connection::Open(system.connection));

  TextList source(input, "", [&path](int64_t line) { return absl::StrCat(path, ":", line); });
  Collector result;
  result.expected = input.size();
  const auto start = std::chrono::steady_clock::now();
  TERCUMAN_RETURN_IF_ERROR(TranslateAll(server, request, BatchOptions(), source, result));
  result.work.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ShowStatus("");

  if (output != nullptr) {
    TERCUMAN_RETURN_IF_ERROR(output->Write(absl::StrJoin(result.lines, "\n") + "\n"));
    TERCUMAN_RETURN_IF_ERROR(output->Commit());
  }
  return result;
}

// The files that answer each other line by line.
std::vector<std::string> TestSetPaths(const EvalCommand& command) {
  std::vector<std::string> paths = command.references;
  if (!command.input.empty()) paths.push_back(command.input);
  for (const System& system : command.systems) {
    if (!system.translations.empty()) paths.push_back(system.translations);
  }
  return paths;
}

absl::Status CheckOutputs(const EvalCommand& command) {
  const auto resolved = [](const std::string& path) {
    std::error_code unknown;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown);
  };
  std::set<std::filesystem::path> used;
  for (const std::string& path : TestSetPaths(command)) used.insert(resolved(path));
  for (const System& system : command.systems) used.insert(resolved(system.glossary));
  for (const System& system : command.systems) {
    if (system.output.empty() || used.insert(resolved(system.output)).second) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "--output ", system.output, " would replace another file that this command names."));
  }
  return absl::OkStatus();
}

std::vector<Counts> CountLines(const Lines& translations, const TestSet& files,
                               const std::vector<std::string>& references,
                               const std::string& tokenizer) {
  std::vector<Counts> counts;
  std::vector<std::string_view> lines(references.size());
  for (size_t line = 0; line < translations.size(); ++line) {
    for (size_t i = 0; i < references.size(); ++i) lines[i] = files.at(references[i])[line];
    counts.push_back(CountLine(translations[line], lines, tokenizer));
  }
  return counts;
}

}  // namespace

absl::StatusOr<Exit> EvalCommand::Run() const {
  TERCUMAN_RETURN_IF_ERROR(CheckOutputs(*this));
  TERCUMAN_ASSIGN_OR_RETURN(const TestSet files, ReadTestSet(TestSetPaths(*this), encoding));
  EvalReport report = {
      .lines = files.begin()->second.size(),
      .references = references.size(),
      .tokenizer = tokenizer.empty() ? DefaultTokenizer(systems[0].request.to) : tokenizer,
      .resampling = resampling};
  if (tokenizer.empty() && report.tokenizer == "char") {
    Say("BLEU is counted on characters. It cannot be compared with sacreBLEU's default for this "
        "language, which uses MeCab. chrF can.");
  }

  std::vector<std::vector<Counts>> counts;
  for (const System& system : systems) {
    if (!system.translations.empty()) {
      report.systems.push_back({.name = system.translations});
      counts.push_back(
          CountLines(files.at(system.translations), files, references, report.tokenizer));
      continue;
    }
    TERCUMAN_ASSIGN_OR_RETURN(const Collector result, Translate(system, input, files.at(input)));
    report.systems.push_back(
        {.name = system.label.empty() ? result.work.model : system.label, .work = result.work});
    counts.push_back(CountLines(result.lines, files, references, report.tokenizer));
    if (10 * result.work.cached_sentences > result.work.sentences) {
      Say(absl::StrFormat(
          "%s: The server's cache answered %d of %d sentences. For the model's "
          "speed, start the server with --cache-size 0.",
          report.systems.back().name, result.work.cached_sentences, result.work.sentences));
    }
  }
  const std::vector<Findings> findings = PairedBootstrap(counts, resampling);
  for (size_t i = 0; i < findings.size(); ++i) report.systems[i].findings = findings[i];
  const bool json = std::ranges::any_of(systems, &System::json);
  TERCUMAN_RETURN_IF_ERROR(WriteFile("-", json ? report.ToJson() : report.ToText()));
  return Exit::kOk;
}

}  // namespace tercuman::client
