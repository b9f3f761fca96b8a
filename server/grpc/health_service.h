#pragma once

#include <mutex>
#include <set>

#include "grpc/health/v1/health.grpc.pb.h"
#include "server/health.h"

namespace tercuman::server {

// grpc.health.v1.Health. gRPC's built-in one must be told each status, which for liveness would
// take a thread that polls; this one asks when it is asked. Thread-safe.
//
// Its methods need no key, so they take bytes, and parse only a short request.
class HealthService final : public grpc::health::v1::Health::WithRawCallbackMethod_Check<
                                grpc::health::v1::Health::WithRawCallbackMethod_Watch<
                                    grpc::health::v1::Health::Service>> {
 public:
  explicit HealthService(const Health& health) : health_(health) {}

  // Tells the watchers of a change in readiness.
  void Announce();

  // Ends every watch, present and future, so that none delays the server's stop.
  void EndWatches();

 private:
  using Response = grpc::health::v1::HealthCheckResponse;
  class Watcher;

  grpc::ServerUnaryReactor* Check(grpc::CallbackServerContext* context,
                                  const grpc::ByteBuffer* request,
                                  grpc::ByteBuffer* response) override;
  grpc::ServerWriteReactor<grpc::ByteBuffer>* Watch(grpc::CallbackServerContext* context,
                                                    const grpc::ByteBuffer* request) override;

  Response::ServingStatus StatusOf(const std::string& service) const;

  const Health& health_;
  std::mutex mutex_;  // Also guards the watchers' state.
  std::set<Watcher*> watchers_;
  bool ending_ = false;
};

}  // namespace tercuman::server
