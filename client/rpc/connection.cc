#include "client/rpc/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/line_reader.h"
#include "client/rpc/retry.h"
#include "engine/base/status_macros.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "tercuman/v1/translation.grpc.pb.h"

namespace tercuman::client {
namespace {

namespace health = grpc::health::v1;
using Service = v1::TranslationService::Stub;

constexpr char kServiceConfig[] =
#include "service_config.inc"
    ;

absl::StatusOr<std::string> ReadApiKey(const std::string& path) {
  std::string key;
  if (!path.empty()) {
    TERCUMAN_ASSIGN_OR_RETURN(const std::vector<std::string> lines, ReadNonBlankLines(path));
    if (lines.size() != 1) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, " must hold one API key and nothing else, but has ", lines.size(),
                       " lines of text."));
    }
    key = lines.front();
  } else if (const char* variable = std::getenv("TERCUMAN_API_KEY")) {
    key = absl::StripAsciiWhitespace(variable);
  }
  if (!std::ranges::all_of(key, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        absl::StrCat("The API key in ", path.empty() ? "TERCUMAN_API_KEY" : path,
                     " has a space or a character outside ASCII. Give the key alone."));
  }
  return key;
}

// gRPC reports a bad file only as a failure to connect, so the kind of block is checked here.
absl::StatusOr<std::string> ReadPem(const std::string& path, std::string_view kind) {
  if (path.empty()) return "";
  const auto lines = ReadNonBlankLines(path);
  if (!lines.ok() && !absl::IsInvalidArgument(lines.status())) return lines.status();
  std::string pem = lines.ok() ? absl::StrJoin(*lines, "\n") + "\n" : "";
  if (!absl::StrContains(pem, absl::StrCat(kind, "-----"))) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is not a PEM file with a ", absl::AsciiStrToLower(kind), "."));
  }
  return pem;
}

bool UsesTls(const ConnectionOptions& options) {
  return options.tls || !options.tls_ca.empty() || !options.tls_certificate.empty() ||
         !options.tls_server_name.empty();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> MakeCredentials(
    const ConnectionOptions& options) {
  if (!UsesTls(options)) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls;
  TERCUMAN_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadPem(options.tls_ca, "CERTIFICATE"));
  TERCUMAN_ASSIGN_OR_RETURN(tls.pem_cert_chain, ReadPem(options.tls_certificate, "CERTIFICATE"));
  TERCUMAN_ASSIGN_OR_RETURN(tls.pem_private_key, ReadPem(options.tls_key, "PRIVATE KEY"));
  return grpc::SslCredentials(tls);
}

bool IsLoopback(std::string_view server) {
  return server.starts_with("127.") || server.starts_with("localhost:") ||
         server.starts_with("[::1]:");
}

grpc::ChannelArguments MakeArguments(const ConnectionOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(kServiceConfig);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, options.retries);
  // By default gRPC does not retry a request of more than 256 KiB.
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, 16 << 20);
  arguments.SetMaxReceiveMessageSize(64 << 20);
  // A replica that is new or has come back gets calls within seconds.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 5000);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // A call to a machine that has vanished fails after a silent minute, and can be retried.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // gRPC would send even a call to this machine through $https_proxy.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, !IsLoopback(options.server));
  if (!options.tls_server_name.empty()) arguments.SetSslTargetNameOverride(options.tls_server_name);
  arguments.SetUserAgentPrefix("tercuman");
  return arguments;
}

absl::Status ToStatus(const grpc::Status& result, const grpc::ClientContext& context) {
  absl::Status status(static_cast<absl::StatusCode>(result.error_code()), result.error_message());
  const auto& trailers = context.GetServerTrailingMetadata();
  if (const auto hint = trailers.find(kPushback); hint != trailers.end()) {
    status.SetPayload(kPushback,
                      absl::Cord(std::string_view(hint->second.data(), hint->second.size())));
  }
  return status;
}

// Callers pair texts and translations by position.
absl::Status CheckCount(const v1::TranslateRequest& request, int translations) {
  if (translations == request.texts_size()) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("The server sent ", translations, " translations of ",
                                          request.texts_size(), " texts."));
}

}  // namespace

struct Connection::State {
  void Prepare(grpc::ClientContext& context) const {
    const std::chrono::duration<double> timeout(options.timeout_seconds);
    context.set_deadline(std::chrono::system_clock::now() +
                         std::chrono::round<std::chrono::microseconds>(timeout));
    if (!api_key.empty()) context.AddMetadata("authorization", "Bearer " + api_key);
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(Stub& stub,
                                grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request, const std::stop_token& stop = {}) const {
    grpc::ClientContext context;
    Prepare(context);
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    Response response;
    TERCUMAN_RETURN_IF_ERROR(ToStatus((stub.*method)(&context, request, &response), context));
    return response;
  }

  ConnectionOptions options;
  std::string api_key;
  std::unique_ptr<Service> service;
  std::unique_ptr<health::Health::Stub> health;
};

absl::StatusOr<Connection> Connection::Open(const ConnectionOptions& options) {
  TERCUMAN_ASSIGN_OR_RETURN(std::string api_key, ReadApiKey(options.api_key_file));
  TERCUMAN_ASSIGN_OR_RETURN(const auto credentials, MakeCredentials(options));
  const auto channel =
      grpc::CreateCustomChannel(options.server, credentials, MakeArguments(options));
  Connection connection;
  connection.state_ =
      std::make_shared<State>(options, std::move(api_key), v1::TranslationService::NewStub(channel),
                              health::Health::NewStub(channel));
  return connection;
}

absl::StatusOr<v1::TranslateResponse> Connection::Translate(const v1::TranslateRequest& request,
                                                            const std::stop_token& stop) const {
  TERCUMAN_ASSIGN_OR_RETURN(v1::TranslateResponse response,
                            state_->Call(*state_->service, &Service::Translate, request, stop));
  TERCUMAN_RETURN_IF_ERROR(CheckCount(request, response.translations_size()));
  return response;
}

std::function<void()> Connection::StartTranslate(v1::TranslateRequest request,
                                                 DoneCallback done) const {
  struct Call {
    grpc::ClientContext context;
    v1::TranslateRequest request;
    v1::TranslateResponse response;
  };
  const auto call = std::make_shared<Call>();
  call->request = std::move(request);
  state_->Prepare(call->context);
  state_->service->async()->Translate(
      &call->context, &call->request, &call->response,
      [call, done = std::move(done)](const grpc::Status& result) {
        done(result.ok() ? CheckCount(call->request, call->response.translations_size())
                         : ToStatus(result, call->context),
             call->response);
      });
  return [call] { call->context.TryCancel(); };
}

absl::Status Connection::TranslateStream(const v1::TranslateRequest& request,
                                         const StreamCallback& on_message) const {
  grpc::ClientContext context;
  state_->Prepare(context);
  const auto stream = state_->service->TranslateStream(&context, request);
  absl::Status status;
  int finished_texts = 0;
  for (v1::TranslateStreamResponse message; stream->Read(&message);) {
    if (!status.ok()) continue;
    if (message.has_piece() && (message.piece().text_index() != finished_texts ||
                                finished_texts == request.texts_size())) {
      status = absl::DataLossError("The server sent a piece out of order.");
    } else {
      finished_texts += message.piece().ends_text();
      status = on_message(message);
    }
    if (!status.ok()) context.TryCancel();
  }
  status.Update(ToStatus(stream->Finish(), context));
  status.Update(CheckCount(request, finished_texts));
  return status;
}

absl::StatusOr<v1::ScoreResponse> Connection::Score(const v1::ScoreRequest& request) const {
  return state_->Call(*state_->service, &Service::Score, request);
}

absl::StatusOr<v1::DetectLanguageResponse> Connection::DetectLanguage(
    const v1::DetectLanguageRequest& request) const {
  return state_->Call(*state_->service, &Service::DetectLanguage, request);
}

absl::StatusOr<v1::ListModelsResponse> Connection::ListModels() const {
  return state_->Call(*state_->service, &Service::ListModels, v1::ListModelsRequest());
}

absl::StatusOr<std::string> Connection::CheckHealth(const std::string& service) const {
  health::HealthCheckRequest request;
  request.set_service(service);
  TERCUMAN_ASSIGN_OR_RETURN(const health::HealthCheckResponse response,
                            state_->Call(*state_->health, &health::Health::Stub::Check, request));
  return std::string(health::HealthCheckResponse::ServingStatus_Name(response.status()));
}

absl::Status Connection::Explain(const absl::Status& status) const {
  const ConnectionOptions& options = state_->options;
  std::string advice;
  if (absl::IsUnavailable(status) && !RetryHint(status)) {
    advice = absl::StrCat("\nCheck that a server runs at ", options.server, " (--server)",
                          !UsesTls(options) ? ", and give --tls or --tls-ca if it uses TLS."
                                            : ", that it uses TLS, that --tls-ca signed its "
                                              "certificate, and whether it needs --tls-cert.");
  } else if (absl::IsUnauthenticated(status)) {
    advice = "\nThe key comes from --api-key-file or TERCUMAN_API_KEY.";
  } else if (absl::IsDeadlineExceeded(status)) {
    advice = absl::StrCat("\nThe --timeout is ", options.timeout_seconds, " seconds.");
  }
  return absl::Status(status.code(), absl::StrCat(absl::StatusCodeToString(status.code()), ": ",
                                                  status.message(), advice));
}

}  // namespace tercuman::client
