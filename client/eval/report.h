#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/eval/bootstrap.h"

namespace tercuman::client {

// What it took a server to translate the test set.
struct ServerWork {
  std::string model;
  std::string revision;
  double seconds = 0;
  int64_t sentences = 0;
  int64_t cached_sentences = 0;
  int64_t target_tokens = 0;
  std::map<std::string, int64_t> warnings;  // The lines that have each.
};

struct EvalReport {
  struct System {
    std::string name;
    std::optional<ServerWork> work;  // A file of translations has none.
    Findings findings;
  };

  size_t lines = 0;
  size_t references = 0;
  std::string tokenizer;
  Resampling resampling;
  std::vector<System> systems;  // At least one. The others are compared with the first.

  std::string ToText() const;
  std::string ToJson() const;
};

}  // namespace tercuman::client
