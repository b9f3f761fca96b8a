#include "server/http/probes.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace tercuman::server {

absl::StatusOr<std::unique_ptr<HttpServer>> StartProbes(
    const Address& address, const Health& health, std::function<std::string()> render_metrics) {
  const auto page = [&health, render_metrics = std::move(render_metrics)](
                        const HttpRequest& request) -> HttpReply {
    const auto probe = [](bool passes, const char* failure) {
      return passes ? HttpReply{.body = "ok\n"}
                    : HttpReply{.status = 503, .body = absl::StrCat(failure, "\n")};
    };
    if (request.method != "GET")
      return {.status = 405, .body = "Use GET.\n", .headers = {{"Allow", "GET, HEAD"}}};
    if (request.path == "/livez") return probe(health.live(), Health::kNotLive);
    if (request.path == "/readyz") return probe(health.ready(), Health::kNotReady);
    if (request.path != "/metrics")
      return {.status = 404, .body = "Try /metrics, /livez or /readyz.\n"};
    return {.body = render_metrics(), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  };
  return HttpServer::Start(address, {},
                           [page](const HttpRequest& request, const HttpServer::Respond& respond) {
                             HttpReply reply = page(request);
                             reply.closes = true;
                             respond(std::move(reply));
                             return nullptr;
                           });
}

}  // namespace tercuman::server
