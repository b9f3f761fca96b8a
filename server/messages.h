#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/service.h"
#include "server/wire.h"
#include "tercuman/v1/translation.pb.h"

// Between the API's messages and the service's types.
namespace tercuman::server {

// The errors are those of ReadMessage.
absl::StatusOr<TranslateRequest> ParseRequest(const Wire& wire);
absl::StatusOr<TranslateRequest> ParseScoreRequest(const Wire& wire);
absl::StatusOr<DetectRequest> ParseDetectRequest(const Wire& wire);

v1::TranslateResponse ToResponse(TranslateReply reply);
v1::ScoreResponse ToScoreResponse(const TranslateReply& reply);
v1::TranslateStreamResponse ToStreamResponse(Piece piece, const Way& way);
v1::TranslateStreamResponse ToStreamResponse(const TranslateReply& reply);
v1::ListModelsResponse ToResponse(const Catalog& catalog);
v1::DetectLanguageResponse ToResponse(const std::vector<Detection>& detections);

// With every field, empty or not.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace tercuman::server
