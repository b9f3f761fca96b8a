#include "server/http/site_policy.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "engine/base/quoted.h"

namespace tercuman::server {
namespace {

bool IsLoopbackName(const std::string& host) {
  static const LazyRE2 kLoopback = {R"((.+\.)?localhost|127(\.\d+){3}|\[::1\])"};
  return RE2::FullMatch(host, *kLoopback);
}

// A browser says so itself, which holds behind a proxy that changes Host. It does not over plain
// HTTP beyond loopback. A link from another site sends no Origin, and only reads a page.
bool IsCrossOrigin(const HttpRequest& request) {
  const std::string_view origin = request.Header("origin");
  const std::string_view site = request.Header("sec-fetch-site");
  if (origin.empty() && request.method == "GET") return false;
  if (!site.empty()) return site != "same-origin" && site != "none";
  return !origin.empty() &&
         !absl::EndsWithIgnoreCase(origin, absl::StrCat("://", request.Header("host")));
}

bool Allows(const std::vector<std::string>& origins, std::string_view origin) {
  return std::ranges::any_of(origins,
                             [&](const std::string& one) { return one == "*" || one == origin; });
}

}  // namespace

std::optional<std::string> SitePolicy::ReadOrigin(std::string_view text) {
  static const LazyRE2 kOrigin = {R"(\*|[a-z][a-z0-9+.-]*://([\w.-]+|\[[0-9a-f:.]+\])(:\d+)?)"};
  const std::string origin = absl::AsciiStrToLower(absl::StripSuffix(text, "/"));
  if (!RE2::FullMatch(origin, *kOrigin)) return std::nullopt;
  // A browser leaves its scheme's usual port out.
  return std::string(absl::StripSuffix(origin, origin.starts_with("https:") ? ":443" : ":80"));
}

std::optional<std::string> SitePolicy::ReadHost(std::string_view text) {
  static const LazyRE2 kHost = {R"(([\w.-]+?|\[[0-9a-f:.]+\])\.?(?::\d*)?)"};
  std::string host;
  if (!RE2::FullMatch(absl::AsciiStrToLower(text), *kHost, &host)) return std::nullopt;
  return host;
}

absl::Status SitePolicy::Check(const HttpRequest& request) const {
  // A site can point its own name at this machine, and its pages are then of the same origin.
  const std::string_view named = request.Header("host");
  if ((only_loopback || !hosts.empty()) && !named.empty()) {
    const std::string host = ReadHost(named).value_or("");
    if (!IsLoopbackName(host) && std::ranges::count(hosts, host) == 0) {
      return absl::PermissionDeniedError(
          absl::StrCat("This server does not answer to the name ", Quoted(named),
                       ". Add it with the server's --http-allow-host."));
    }
  }
  const std::string_view origin = request.Header("origin");
  if (!IsCrossOrigin(request) || Allows(origins, origin)) return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("Pages from ", Quoted(origin),
                   " may not call this server. Add them with its --http-allow-origin."));
}

HttpHeaders SitePolicy::CorsHeaders(const HttpRequest& request) const {
  const std::string_view origin = request.Header("origin");
  if (origin.empty() || !Allows(origins, origin)) return {};
  HttpHeaders headers = {{"Access-Control-Allow-Origin", std::string(origin)},
                         {"Access-Control-Expose-Headers", "Retry-After, X-Request-Id"},
                         {"Vary", "Origin"}};
  if (request.method == "OPTIONS") {
    headers.insert(headers.end(), {{"Access-Control-Allow-Methods", "GET, POST"},
                                   {"Access-Control-Allow-Headers",
                                    "Authorization, Content-Type, Traceparent, X-Request-Id"},
                                   {"Access-Control-Max-Age", "600"}});
  }
  return headers;
}

}  // namespace tercuman::server
