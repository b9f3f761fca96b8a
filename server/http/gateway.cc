#include "server/http/gateway.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "engine/base/quoted.h"
#include "server/http/assets.h"
#include "server/http/libretranslate.h"
#include "server/messages.h"

namespace tercuman::server {
namespace {

// Scripts, styles and calls go to this server only, and no string can become markup.
constexpr char kContentPolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

HttpReply JsonReply(std::string body, int status = 200) {
  return {.status = status, .body = std::move(body), .content_type = "application/json"};
}

HttpReply ErrorReply(int status, std::string_view message) {
  return JsonReply(libretranslate::WriteError(message), status);
}

// LibreTranslate's clients know only 400, 403 and 429, so the JSON API gives the code beside them.
HttpReply ErrorReply(const absl::Status& error, bool with_code, absl::Duration retry_delay = {}) {
  std::string_view message = error.message();
  int status = 400;
  if (absl::IsUnauthenticated(error) || absl::IsPermissionDenied(error)) status = 403;
  if (absl::IsUnavailable(error)) status = 429;
  if (absl::IsInternal(error) || absl::IsUnknown(error)) status = 500;
  if (absl::IsCancelled(error)) {
    status = 503;
    message = "The server is stopping, or the client closed its side of the connection.";
  }
  HttpReply reply = JsonReply(
      libretranslate::WriteError(message, with_code ? absl::StatusCodeToString(error.code()) : ""),
      status);
  if (status == 429) {
    const int64_t seconds = absl::ToInt64Seconds(absl::Ceil(retry_delay, absl::Seconds(1)));
    reply.headers = {{"Retry-After", absl::StrCat(seconds)}};
  }
  return reply;
}

// One exchange, from a request's arrival until its reply is sent or lost. Copies share it.
class HttpCall {
 public:
  HttpCall(std::shared_ptr<Exchange> exchange, HttpServer::Respond respond, bool with_code)
      : exchange_(std::move(exchange)), respond_(std::move(respond)), with_code_(with_code) {}

  Exchange& exchange() const { return *exchange_; }

  // Exactly once.
  void Conclude(absl::StatusOr<std::string> json) const {
    const absl::StatusCode code = json.status().code();
    HttpReply reply = json.ok() ? JsonReply(*std::move(json))
                                : ErrorReply(json.status(), with_code_, exchange_->RetryDelay());
    reply.headers.emplace_back("X-Request-Id", exchange_->request_id());
    reply.on_end = [exchange = exchange_, code](bool sent) {
      exchange->End(sent || code != absl::StatusCode::kOk ? code : absl::StatusCode::kCancelled);
    };
    respond_(std::move(reply));
  }

  // Each concludes with what `write` makes of the result, or with an error.
  void Translate(absl::StatusOr<TranslateRequest> request,
                 const std::function<std::string(TranslateReply)>& write) const {
    if (!request.ok()) return Conclude(request.status());
    exchange_->Translate(*std::move(request), Concluding(write));
  }

  void Detect(absl::StatusOr<DetectRequest> request,
              const std::function<std::string(std::vector<Detection>)>& write) const {
    if (!request.ok()) return Conclude(request.status());
    exchange_->DetectLanguage(*std::move(request), Concluding(write));
  }

 private:
  template <typename Result>
  std::function<void(absl::StatusOr<Result>)> Concluding(
      const std::function<std::string(Result)>& write) const {
    return [call = *this, write](absl::StatusOr<Result> result) {
      if (!result.ok()) return call.Conclude(result.status());
      call.Conclude(write(*std::move(result)));
    };
  }

  std::shared_ptr<Exchange> exchange_;
  HttpServer::Respond respond_;
  bool with_code_;
};

void LibreTranslate(const HttpCall& call, Fields fields) {
  auto question = libretranslate::ReadTranslate(std::move(fields));
  if (!question.ok()) return call.Conclude(question.status());
  call.Translate(std::move(question->request),
                 [shape = question->shape](const TranslateReply& reply) {
                   return libretranslate::WriteTranslations(reply, shape);
                 });
}

void LibreDetect(const HttpCall& call, Fields fields) {
  call.Detect(libretranslate::ReadDetect(std::move(fields)), libretranslate::WriteDetections);
}

void JsonTranslate(const HttpCall& call, const Wire& body) {
  call.Translate(ParseRequest(body),
                 [](TranslateReply reply) { return ToJson(ToResponse(std::move(reply))); });
}

void JsonScore(const HttpCall& call, const Wire& body) {
  call.Translate(ParseScoreRequest(body),
                 [](const TranslateReply& reply) { return ToJson(ToScoreResponse(reply)); });
}

void JsonDetect(const HttpCall& call, const Wire& body) {
  call.Detect(ParseDetectRequest(body),
              [](const std::vector<Detection>& found) { return ToJson(ToResponse(found)); });
}

void JsonModels(const HttpCall& call, const Wire&) {
  const auto catalog = call.exchange().ListModels();
  if (!catalog.ok()) return call.Conclude(catalog.status());
  call.Conclude(ToJson(ToResponse(**catalog)));
}

// A call of the service. It has one of the two functions, which runs once the key is checked.
struct Endpoint {
  std::string_view method;
  std::string_view path;
  void (*of_fields)(const HttpCall&, Fields) = nullptr;
  void (*of_message)(const HttpCall&, const Wire&) = nullptr;
};

constexpr Endpoint kEndpoints[] = {
    {.method = "POST", .path = "/translate", .of_fields = LibreTranslate},
    {.method = "POST", .path = "/detect", .of_fields = LibreDetect},
    {.method = "POST", .path = "/v1/translate", .of_message = JsonTranslate},
    {.method = "POST", .path = "/v1/score", .of_message = JsonScore},
    {.method = "POST", .path = "/v1/detect", .of_message = JsonDetect},
    {.method = "GET", .path = "/v1/models", .of_message = JsonModels},
};

// Clients join a base URL and a path with one slash too many, and some add one at the end.
std::string CleanPath(std::string_view path) {
  return "/" + absl::StrJoin(absl::StrSplit(path, '/', absl::SkipEmpty()), "/");
}

// The answer to a method that is not the path's own.
HttpReply OtherMethod(const HttpRequest& request, std::string_view own) {
  HttpReply reply = request.method == "OPTIONS" ? HttpReply{.status = 204}
                                                : ErrorReply(405, absl::StrCat("Use ", own, "."));
  reply.headers = {{"Allow", own == "GET" ? "GET, HEAD, OPTIONS" : "POST, OPTIONS"}};
  return reply;
}

class Gateway {
 public:
  Gateway(SitePolicy sites, Service& service, const Health& health)
      : sites_(std::move(sites)), service_(service), health_(health) {}

  HttpServer::Cancel Handle(const HttpRequest& request, HttpServer::Respond send) {
    HttpServer::Respond respond = [this, send = std::move(send),
                                   cors = sites_.CorsHeaders(request)](HttpReply reply) {
      reply.headers.insert(reply.headers.end(), cors.begin(), cors.end());
      reply.headers.insert(reply.headers.end(), {{"Cache-Control", "no-store"},
                                                 {"Content-Security-Policy", kContentPolicy},
                                                 {"X-Content-Type-Options", "nosniff"}});
      reply.closes = !health_.ready();  // A client that reconnects may find a replica that is.
      send(std::move(reply));
    };
    const std::string path = CleanPath(request.path);
    const Endpoint* endpoint = std::ranges::find(kEndpoints, path, &Endpoint::path);
    if (const absl::Status allowed = sites_.Check(request); !allowed.ok()) {
      respond(ErrorReply(allowed, path.starts_with("/v1/")));
    } else if (endpoint == std::end(kEndpoints)) {
      HttpReply page = PublicPage(path);
      respond(request.method == "GET" || page.status == 404 ? std::move(page)
                                                            : OtherMethod(request, "GET"));
    } else if (request.method != endpoint->method) {
      respond(OtherMethod(request, endpoint->method));
    } else {
      return Call(*endpoint, request, std::move(respond));
    }
    return nullptr;
  }

 private:
  HttpServer::Cancel Call(const Endpoint& endpoint, const HttpRequest& request,
                          HttpServer::Respond respond) {
    const size_t max_texts = service_.options().max_texts;
    const bool is_json_api = endpoint.of_message != nullptr;
    // LibreTranslate's key is in the body, so that is read first.
    absl::StatusOr<Fields> fields =
        is_json_api ? Fields() : ReadFields(request, libretranslate::kFields, max_texts);
    const absl::StatusOr<std::string> key =
        fields.ok() ? libretranslate::ReadKey(*fields) : fields.status();
    const std::string peer = request.peer.ToString();
    const std::shared_ptr<Exchange> exchange = service_.Begin(
        {.method = endpoint.path,
         .peer = peer,
         .host = request.peer.ip,  // A client needs a connection for each call at once.
         .certificate = request.certificate,
         .api_key = key.ok() && !key->empty() ? *key : BearerKey(request.Header("authorization")),
         .request_id = request.Header("x-request-id"),
         .traceparent = request.Header("traceparent")});
    const HttpCall call(exchange, std::move(respond), is_json_api);
    if (const absl::Status status = key.ok() ? exchange->status() : key.status(); !status.ok()) {
      call.Conclude(status);
    } else if (is_json_api) {
      endpoint.of_message(call, {request.body, Wire::Encoding::kJson, max_texts});
    } else {
      endpoint.of_fields(call, *std::move(fields));
    }
    return [exchange] { exchange->Cancel(); };
  }

  // These need no key: Mastodon, Weblate and Discourse send none for the languages.
  HttpReply PublicPage(const std::string& path) {
    if (const auto asset = Assets().find(path); asset != Assets().end()) {
      return {.body = std::string(asset->second.content),
              .content_type = std::string(asset->second.content_type)};
    }
    if (path == "/health") {
      if (!health_.ready()) return ErrorReply(503, Health::kNotReady);
      if (!health_.live()) return ErrorReply(503, Health::kNotLive);
      return JsonReply(R"({"status":"ok"})");
    }
    if (path != "/languages" && path != "/frontend/settings") {
      return ErrorReply(404, absl::StrCat("There is no ", Quoted(path), ". See /openapi.json."));
    }
    const std::shared_ptr<const Catalog> catalog = service_.catalog();
    if (catalog == nullptr)
      return ErrorReply(StillLoading(), /*with_code=*/false, absl::Seconds(1));
    if (path == "/languages") return JsonReply(Languages(catalog));
    return JsonReply(libretranslate::WriteSettings(*catalog, service_.needs_key(),
                                                   service_.options().max_request_bytes));
  }

  // Written once for a catalog: a multilingual model has tens of thousands of pairs.
  std::string Languages(const std::shared_ptr<const Catalog>& catalog) {
    const std::lock_guard lock(mutex_);
    if (listed_.lock() != catalog) languages_ = libretranslate::WriteLanguages(*catalog);
    listed_ = catalog;
    return languages_;
  }

  const SitePolicy sites_;
  Service& service_;
  const Health& health_;

  std::mutex mutex_;
  std::weak_ptr<const Catalog> listed_;
  std::string languages_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> StartGateway(const Address& address,
                                                         HttpOptions options, SitePolicy sites,
                                                         Service& service, const Health& health) {
  const ServiceOptions& limits = service.options();
  // The escapes of a form or of JSON triple a text.
  options.max_body_bytes = 3 * limits.max_request_bytes + limits.framing_bytes();
  options.buffer_bytes = std::max(options.buffer_bytes, options.max_body_bytes);
  const auto gateway = std::make_shared<Gateway>(std::move(sites), service, health);
  return HttpServer::Start(address, options,
                           [gateway](const HttpRequest& request, HttpServer::Respond respond) {
                             return gateway->Handle(request, std::move(respond));
                           });
}

}  // namespace tercuman::server
