#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/eval/bootstrap.h"
#include "client/load/plan.h"
#include "client/rpc/batches.h"
#include "client/rpc/connection.h"

// The verbs of `tercuman`. Each writes its result to standard output. An error's message is for the
// user, and means kFailed.
namespace tercuman::client {

enum class Exit { kOk = 0, kFailed = 1, kUsage = 2, kObjectiveMissed = 3, kInterrupted = 130 };

struct Command {
  ConnectionOptions connection;
  bool json = false;
};

struct TranslateCommand : Command {
  RequestOptions request;
  BatchOptions batches;
  std::vector<std::string> texts;  // If there are none, `input` is read.
  std::string input = "-";
  std::string encoding;  // If empty, what the file declares, or else UTF-8.
  std::string output = "-";
  bool in_place = false;
  bool overwrite = false;
  bool strict = false;
  bool line_by_line = false;
  std::string glossary;
  std::string glossary_encoding = "UTF-8";
  double review_below = 0;  // Texts that score less are named on standard error.

  absl::StatusOr<Exit> Run() const;
};

struct ScoreCommand : Command {
  RequestOptions request;  // Its languages and model.
  std::string input;
  std::string translations;
  std::string encoding = "UTF-8";

  absl::StatusOr<Exit> Run() const;
};

struct EvalCommand {
  // A file of translations, or else a server and how to call it.
  struct System : Command {
    std::string translations;
    RequestOptions request;
    std::string glossary;
    std::string output;
    std::string label;  // If empty, it is named after its file or its model.
  };

  std::vector<System> systems;          // At least one. The others are compared with the first.
  std::vector<std::string> references;  // At least one.
  std::string input;                    // Empty only if every system is a file.
  std::string encoding = "UTF-8";
  std::string tokenizer;  // If empty, that of the target language.
  Resampling resampling;

  absl::StatusOr<Exit> Run() const;
};

struct ModelsCommand : Command {
  absl::StatusOr<Exit> Run() const;
};

struct PullCommand {
  std::vector<std::string> models;
  std::vector<std::string> pairs;
  std::string config;
  std::string cache_dir;
  bool json = false;

  absl::StatusOr<Exit> Run() const;
};

struct HealthCommand : Command {
  std::string service;
  double wait_seconds = 0;

  absl::StatusOr<Exit> Run() const;
};

struct LoadCommand : Command {
  RequestOptions request;
  Plan plan;
  ByKind<std::string> inputs;  // Bulk calls take the interactive input if they have none.
  std::string encoding = "UTF-8";
  int connections = 4;  // For each kind of traffic.
  std::string html;
  bool quiet = false;

  absl::StatusOr<Exit> Run() const;
};

}  // namespace tercuman::client
