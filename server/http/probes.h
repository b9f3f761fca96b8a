#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/health.h"
#include "server/http/http_server.h"

namespace tercuman::server {

// /livez, /readyz and /metrics, in plain HTTP with no key. `health` must outlive the server.
absl::StatusOr<std::unique_ptr<HttpServer>> StartProbes(
    const Address& address, const Health& health, std::function<std::string()> render_metrics);

}  // namespace tercuman::server
