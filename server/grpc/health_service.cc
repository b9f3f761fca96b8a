#include "server/grpc/health_service.h"

#include <string>
#include <utility>

namespace tercuman::server {
namespace {

constexpr char kLiveness[] = "liveness";
constexpr char kTranslation[] = "tercuman.v1.TranslationService";

// A request that is long or malformed names no service that there is.
std::string ServiceIn(const grpc::ByteBuffer& wire) {
  constexpr size_t kLongestRequest = 1024;
  grpc::Slice bytes;
  grpc::health::v1::HealthCheckRequest request;
  const bool parsed = wire.Length() <= kLongestRequest && wire.DumpToSingleSlice(&bytes).ok() &&
                      request.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size()));
  return parsed ? request.service() : "unknown";
}

grpc::ByteBuffer Reply(grpc::health::v1::HealthCheckResponse::ServingStatus status) {
  grpc::health::v1::HealthCheckResponse response;
  response.set_status(status);
  const grpc::Slice bytes(response.SerializeAsString());
  return {&bytes, 1};
}

}  // namespace

// gRPC never runs a reaction inside StartWrite or Finish, so both are safe under the lock.
class HealthService::Watcher final : public grpc::ServerWriteReactor<grpc::ByteBuffer> {
 public:
  Watcher(HealthService& owner, std::string service)
      : owner_(owner), service_(std::move(service)) {}

  // With the owner's lock held.
  void Advance() {
    if (writing_ || finished_) return;
    const Response::ServingStatus status = owner_.StatusOf(service_);
    if (service_ == kLiveness) {
      End({grpc::StatusCode::UNIMPLEMENTED, "Liveness cannot be watched. Use Check."});
    } else if (!gone_ && status != sent_) {
      sent_ = status;
      message_ = Reply(status);
      writing_ = true;
      StartWrite(&message_);
    } else if (gone_ || owner_.ending_) {
      End({grpc::StatusCode::UNAVAILABLE, "The server is stopping."});
    }
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(owner_.mutex_);
    writing_ = false;
    gone_ |= !ok;
    Advance();
  }

  void OnCancel() override {
    const std::lock_guard lock(owner_.mutex_);
    gone_ = true;
    Advance();
  }

  void OnDone() override {
    {
      const std::lock_guard lock(owner_.mutex_);
      owner_.watchers_.erase(this);
    }
    delete this;
  }

 private:
  void End(grpc::Status status) {
    finished_ = true;
    Finish(std::move(status));
  }

  HealthService& owner_;
  const std::string service_;
  Response::ServingStatus sent_ = Response::UNKNOWN;
  grpc::ByteBuffer message_;
  bool writing_ = false;
  bool gone_ = false;
  bool finished_ = false;
};

HealthService::Response::ServingStatus HealthService::StatusOf(const std::string& service) const {
  if (!service.empty() && service != kTranslation && service != kLiveness) {
    return Response::SERVICE_UNKNOWN;
  }
  const bool serving = service == kLiveness ? health_.live() : health_.ready();
  return serving ? Response::SERVING : Response::NOT_SERVING;
}

void HealthService::Announce() {
  const std::lock_guard lock(mutex_);
  for (Watcher* watcher : watchers_) watcher->Advance();
}

void HealthService::EndWatches() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  Announce();
}

grpc::ServerUnaryReactor* HealthService::Check(grpc::CallbackServerContext* context,
                                               const grpc::ByteBuffer* request,
                                               grpc::ByteBuffer* response) {
  const Response::ServingStatus status = StatusOf(ServiceIn(*request));
  *response = Reply(status);
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  reactor->Finish(status != Response::SERVICE_UNKNOWN
                      ? grpc::Status::OK
                      : grpc::Status(grpc::StatusCode::NOT_FOUND,
                                     std::string("The services are \"\", \"") + kTranslation +
                                         "\" and \"" + kLiveness + "\"."));
  return reactor;
}

grpc::ServerWriteReactor<grpc::ByteBuffer>* HealthService::Watch(grpc::CallbackServerContext*,
                                                                 const grpc::ByteBuffer* request) {
  auto* watcher = new Watcher(*this, ServiceIn(*request));
  const std::lock_guard lock(mutex_);
  watchers_.insert(watcher);
  watcher->Advance();
  return watcher;
}

}  // namespace tercuman::server
