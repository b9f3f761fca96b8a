#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "server/http/http_server.h"

namespace tercuman::server {

// Keeps other sites' pages from using the gateway through a visitor's browser.
struct SitePolicy {
  std::vector<std::string> origins;  // That may call from a browser, or "*".
  std::vector<std::string> hosts;    // That a request may name, beside those of loopback.
  bool only_loopback = false;        // Check the name even if `hosts` is empty.

  // As the lists hold them. Nothing if the text is not such a thing.
  static std::optional<std::string> ReadOrigin(std::string_view text);
  static std::optional<std::string> ReadHost(std::string_view text);

  // PERMISSION_DENIED names the flag that would allow the request.
  absl::Status Check(const HttpRequest& request) const;

  // What lets an allowed origin read the reply to `request`.
  HttpHeaders CorsHeaders(const HttpRequest& request) const;
};

}  // namespace tercuman::server
