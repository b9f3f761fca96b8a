#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/format.h"

// Which files to translate, and where to.
namespace tercuman::client::files {

struct Task {
  std::string input;   // "-" is standard input.
  std::string output;  // "-" is standard output.
  const FileFormat* format = nullptr;
  bool merges = false;  // The output exists, and its translations must stay.
};

struct Plan {
  std::vector<Task> tasks;
  bool is_folder = false;
  std::vector<std::string> unknown;  // A folder's files that are in none of our formats.
  std::vector<std::string> kept;     // Its outputs that exist, and cannot be completed.
};

struct PlanOptions {
  std::string input;
  std::string output;
  std::string format;  // If empty, by each file's name. In a folder it selects files.
  bool in_place = false;
  bool overwrite = false;
  std::string from;  // The source language, if it is given.
};

// Writes nothing. It fails if an output would replace an input, unless that is asked for.
absl::StatusOr<Plan> MakePlan(const PlanOptions& options);

}  // namespace tercuman::client::files
