#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/http/fields.h"
#include "server/service.h"

// Between LibreTranslate's API and the service's types. Each reply is a JSON text.
namespace tercuman::server::libretranslate {

inline constexpr std::string_view kFields[] = {"q",      "source",       "target",
                                               "format", "alternatives", "api_key"};

// What the request decides of its reply.
struct Shape {
  bool lists = false;
  bool detections = false;
  bool alternatives = false;
};

struct Question {
  TranslateRequest request;
  Shape shape;
};

// INVALID_ARGUMENT names the field and the cause. The key is empty if there is none.
absl::StatusOr<std::string> ReadKey(const Fields& fields);
absl::StatusOr<Question> ReadTranslate(Fields fields);
absl::StatusOr<DetectRequest> ReadDetect(Fields fields);

std::string WriteTranslations(const TranslateReply& reply, Shape shape);
std::string WriteDetections(const std::vector<Detection>& detections);
std::string WriteLanguages(const Catalog& catalog);
std::string WriteSettings(const Catalog& catalog, bool needs_key, size_t max_request_bytes);

// `code` is left out if it is empty.
std::string WriteError(std::string_view message, std::string_view code = {});

}  // namespace tercuman::server::libretranslate
