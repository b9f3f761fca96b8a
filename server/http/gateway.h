#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "server/health.h"
#include "server/http/http_server.h"
#include "server/http/site_policy.h"
#include "server/service.h"

namespace tercuman::server {

// LibreTranslate's API, the gRPC API as JSON, and the page, as an adapter over `service`. The limit
// on a body follows from the service's. `service` and `health` must outlive the server.
absl::StatusOr<std::unique_ptr<HttpServer>> StartGateway(const Address& address,
                                                         HttpOptions options, SitePolicy sites,
                                                         Service& service, const Health& health);

}  // namespace tercuman::server
