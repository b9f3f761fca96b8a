#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "client/rpc/messages.h"

namespace tercuman::client {

struct ConnectionOptions {
  std::string server = "127.0.0.1:50051";  // Any gRPC target. Calls rotate over its addresses.
  double timeout_seconds = 600;            // For each call, with its retries.
  bool retries = true;                     // Those of proto/service_config.json.

  std::string api_key_file;  // If empty, the key is TERCUMAN_API_KEY, or there is none.

  bool tls = false;  // Any of the following turns it on too.
  std::string tls_ca;
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_server_name;
};

// A channel to the service. Thread-safe; copies share it. A failed call's status has gRPC's code.
class Connection {
 public:
  using DoneCallback = std::function<void(const absl::Status&, const v1::TranslateResponse&)>;
  using StreamCallback = std::function<absl::Status(v1::TranslateStreamResponse&)>;

  // Reads the key and the certificates. It connects at the first call, with sockets of its own.
  static absl::StatusOr<Connection> Open(const ConnectionOptions& options);

  absl::StatusOr<v1::TranslateResponse> Translate(const v1::TranslateRequest& request,
                                                  const std::stop_token& stop = {}) const;

  // `done` runs exactly once, on one of gRPC's threads. Returns a function that cancels the call.
  std::function<void()> StartTranslate(v1::TranslateRequest request, DoneCallback done) const;

  // An error from `on_message` cancels the call, and is returned.
  absl::Status TranslateStream(const v1::TranslateRequest& request,
                               const StreamCallback& on_message) const;

  absl::StatusOr<v1::ScoreResponse> Score(const v1::ScoreRequest& request) const;

  absl::StatusOr<v1::DetectLanguageResponse> DetectLanguage(
      const v1::DetectLanguageRequest& request) const;

  absl::StatusOr<v1::ListModelsResponse> ListModels() const;

  // The status in gRPC's health protocol, such as "SERVING". The empty service is the server.
  absl::StatusOr<std::string> CheckHealth(const std::string& service) const;

  // Words a failed call's status for the user, with the way out where the client knows one.
  absl::Status Explain(const absl::Status& status) const;

 private:
  struct State;

  std::shared_ptr<const State> state_;
};

}  // namespace tercuman::client
