#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/service.h"
#include "tercuman/v1/translation.pb.h"

// Between the API's messages and the service's types.
namespace tercuman::server {

// Of a message: Protocol Buffers' own, or their mapping to JSON.
enum class Encoding { kBinary, kJson };

// INVALID_ARGUMENT, with the cause, unless the bytes are such a request.
absl::StatusOr<TranslateRequest> ParseRequest(std::string_view wire, Encoding encoding);
absl::StatusOr<TranslateRequest> ParseScoreRequest(std::string_view wire, Encoding encoding);
absl::StatusOr<DetectRequest> ParseDetectRequest(std::string_view wire, Encoding encoding);

v1::TranslateResponse ToResponse(TranslateReply reply);
v1::ScoreResponse ToScoreResponse(const TranslateReply& reply);
v1::TranslateStreamResponse ToStreamResponse(Piece piece, const Way& way);
v1::TranslateStreamResponse ToStreamResponse(const TranslateReply& reply);
v1::ListModelsResponse ToResponse(const Catalog& catalog);
v1::DetectLanguageResponse ToResponse(const std::vector<Detection>& detections);

// With every field, empty or not.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace tercuman::server
