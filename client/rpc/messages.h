#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/io/glossary.h"

namespace google::protobuf {
class Message;
}

namespace tercuman::v1 {
class DetectLanguageRequest;
class DetectLanguageResponse;
class ListModelsResponse;
class ScoreRequest;
class ScoreResponse;
class TranslateRequest;
class TranslateResponse;
class TranslateStreamResponse;
}  // namespace tercuman::v1

namespace tercuman::client {

// All of a TranslateRequest but its texts. The server checks the values, and fills those left out.
struct RequestOptions {
  std::string from;  // Empty to have it detected.
  std::string to;
  std::string model;
  std::string priority;  // "interactive", "bulk" or empty.
  int beam_size = 0;
  int max_tokens = 0;
  int min_tokens = 0;
  std::optional<float> length_penalty;
  bool exact = false;
  std::optional<float> repetition_penalty;
  std::optional<int> no_repeat_ngram;
  int alternatives = 0;
  std::string prefix;  // For a request of one text.
  std::string format;  // "plain", "html", "xml", "markdown" or empty.
  Glossary glossary;
  std::vector<std::string> do_not_translate;
  bool alignments = false;
};

// `format` is as RequestOptions has it. An empty one changes nothing.
void SetFormat(const std::string& format, v1::TranslateRequest& request);

v1::TranslateRequest MakeRequest(const RequestOptions& options);

// One line, with the field names of the .proto file and with empty fields too.
std::string ToJson(const google::protobuf::Message& message);

// "cut" for WARNING_CUT, and the number for a code that is newer than this client.
std::string WarningName(int warning);

}  // namespace tercuman::client
