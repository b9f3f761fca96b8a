#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/translator.h"

// What a caller asks of the service, in any transport.
namespace tercuman::server {

// What a caller has set of Decoding. The rest is the default, or a text-to-text model's own.
struct DecodingChoices {
  std::optional<int> beam_size;
  std::optional<int> max_tokens;
  std::optional<int> min_tokens;
  std::optional<float> length_penalty;
  bool exact = false;
  std::optional<float> repetition_penalty;
  std::optional<int> no_repeat_ngram;
  int alternatives = 0;
};

struct TranslateRequest {
  std::vector<std::string> texts;
  std::string source_language;  // Empty or "auto" to detect each text's.
  std::string target_language;
  std::string model;
  DecodingChoices decoding;
  std::optional<Priority> priority;
  Format format = Format::kPlain;
  std::vector<GlossaryEntry> glossary;
  std::vector<std::string> do_not_translate;
  bool alignments = false;
  std::vector<std::string> targets;  // This and the next are as in Request.
  bool score_only = false;
};

struct DetectRequest {
  std::vector<std::string> texts;
  Format format = Format::kPlain;
};

}  // namespace tercuman::server
