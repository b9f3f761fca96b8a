#pragma once

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/address.h"
#include "server/health.h"
#include "server/service.h"
#include "server/tls.h"

namespace tercuman::server {

struct GrpcOptions {
  int max_connections = 4096;
  int max_streams = 1024;                   // On one connection.
  size_t buffer_bytes = size_t{256} << 20;  // gRPC's own, over all connections.
  absl::Duration keepalive_time = absl::Minutes(1);
  absl::Duration keepalive_timeout = absl::Seconds(20);
  absl::Duration max_connection_age = absl::ZeroDuration();  // Zero is no limit.
  absl::Duration send_timeout = absl::Minutes(5);
};

// The translation, health and reflection services on one port.
class GrpcServer {
 public:
  // `tls`, which is null for none, `service` and `health` must outlive the server.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(const Address& address,
                                                           const GrpcOptions& options,
                                                           Reloading<Pem>* tls, Service& service,
                                                           const Health& health);

  virtual ~GrpcServer() = default;

  virtual Address address() const = 0;  // With the port that was bound.

  // Call after a change in readiness.
  virtual void AnnounceHealth() = 0;

  // Stops accepting, sends clients elsewhere, and waits for the calls in flight. False if some had
  // to be cut off after `grace`. Call it once, before the destructor.
  virtual bool Stop(absl::Duration grace) = 0;
};

}  // namespace tercuman::server
