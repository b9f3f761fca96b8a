#include "server/grpc/translation_service.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/alarm.h>

#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/messages.h"
#include "tercuman/v1/translation.grpc.pb.h"

namespace tercuman::server {
namespace {

using Context = grpc::CallbackServerContext;

std::string_view Metadata(const Context& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

std::shared_ptr<Exchange> Begin(Service& service, const Context& context, const char* method) {
  const std::string peer = context.peer();
  Arrival arrival{.method = method,
                  .peer = peer,
                  .api_key = BearerKey(Metadata(context, "authorization")),
                  .request_id = Metadata(context, "x-request-id"),
                  .traceparent = Metadata(context, "traceparent"),
                  .deadline = absl::FromChrono(context.deadline())};
  if (const auto authentication = context.auth_context()) {
    for (const auto& pem : authentication->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME)) {
      arrival.certificate = {pem.data(), pem.size()};
    }
  }
  return service.Begin(arrival);
}

grpc::ByteBuffer Serialize(const google::protobuf::MessageLite& message) {
  const grpc::Slice bytes(message.SerializeAsString());
  return {&bytes, 1};
}

// What the methods share: one exchange, from the call's arrival until gRPC is done with it.
template <typename Base>
class Reactor : public Base {
 public:
  Reactor(Service& service, Context& context, const char* method, absl::Duration send_timeout)
      : context_(context),
        exchange_(Begin(service, context, method)),
        max_texts_(service.options().max_texts),
        timeout_(send_timeout) {}

  void OnCancel() override { exchange_->Cancel(); }

  void OnDone() override {
    {
      const std::lock_guard lock(canceller_->mutex);
      canceller_->context = nullptr;
    }
    // A client gives up at its own deadline, which is a little before the one that it sent.
    const bool late = absl::FromChrono(context_.deadline()) < absl::Now() + absl::Milliseconds(50);
    if (code_ == absl::StatusCode::kCancelled || (code_ == absl::StatusCode::kOk && abandoned())) {
      code_ = late ? absl::StatusCode::kDeadlineExceeded : absl::StatusCode::kCancelled;
    }
    exchange_->End(code_);
    delete this;
  }

 protected:
  Exchange& exchange() { return *exchange_; }

  template <typename Parsed>
  absl::StatusOr<Parsed> Read(const grpc::ByteBuffer& wire,
                              absl::StatusOr<Parsed> (*parse)(const Wire&)) {
    if (!exchange_->status().ok()) return exchange_->status();
    grpc::Slice bytes;
    if (!wire.DumpToSingleSlice(&bytes).ok()) {
      return absl::InvalidArgumentError("The call has no request.");
    }
    return parse({{reinterpret_cast<const char*>(bytes.begin()), bytes.size()},
                  Wire::Encoding::kBinary,
                  max_texts_});
  }

  // `done` must lead to Conclude.
  void Translate(absl::StatusOr<TranslateRequest> request, const Exchange::DoneCallback& done,
                 Exchange::PieceCallback on_piece = nullptr) {
    if (!request.ok()) return done(request.status());
    exchange_->Translate(*std::move(request), done, std::move(on_piece));
  }

  void StartSendTimeout() {
    alarm_.Set(absl::ToChronoTime(absl::Now() + timeout_), [canceller = canceller_](bool fired) {
      const std::lock_guard lock(canceller->mutex);
      if (fired && canceller->context != nullptr) canceller->context->TryCancel();
    });
  }

  // Everything goes in the trailers: a client does not retry a call whose headers it has seen.
  void Conclude(const absl::Status& status) {
    code_ = status.code();
    context_.AddTrailingMetadata("x-request-id", exchange_->request_id());
    if (absl::IsUnavailable(status)) {
      context_.AddTrailingMetadata(
          "grpc-retry-pushback-ms",
          absl::StrCat(absl::ToInt64Milliseconds(exchange_->RetryDelay())));
    }
    this->Finish({static_cast<grpc::StatusCode>(code_), std::string(status.message())});
  }

 private:
  // The alarm may fire while the call is being destroyed.
  struct Canceller {
    explicit Canceller(Context* call) : context(call) {}
    std::mutex mutex;
    Context* context;
  };

  bool abandoned() const { return context_.IsCancelled(); }

  Context& context_;
  const std::shared_ptr<Exchange> exchange_;
  const size_t max_texts_;
  const absl::Duration timeout_;
  const std::shared_ptr<Canceller> canceller_ = std::make_shared<Canceller>(&context_);
  grpc::Alarm alarm_;
  absl::StatusCode code_ = absl::StatusCode::kOk;
};

class UnaryReactor final : public Reactor<grpc::ServerUnaryReactor> {
 public:
  using Reactor::Reactor;

  UnaryReactor* RunTranslate(const grpc::ByteBuffer& request, grpc::ByteBuffer* response) {
    Translate(Read(request, ParseRequest), [this, response](absl::StatusOr<TranslateReply> reply) {
      Answer(std::move(reply), response);
    });
    return this;
  }

  UnaryReactor* RunScore(const grpc::ByteBuffer& request, grpc::ByteBuffer* response) {
    Translate(Read(request, ParseScoreRequest),
              [this, response](const absl::StatusOr<TranslateReply>& reply) {
                if (!reply.ok()) return Conclude(reply.status());
                Send(ToScoreResponse(*reply), response);
              });
    return this;
  }

  UnaryReactor* RunDetectLanguage(const grpc::ByteBuffer& wire, grpc::ByteBuffer* response) {
    absl::StatusOr<DetectRequest> request = Read(wire, ParseDetectRequest);
    if (request.ok()) {
      exchange().DetectLanguage(*std::move(request), [this, response](auto detections) {
        Answer(std::move(detections), response);
      });
    } else {
      Conclude(request.status());
    }
    return this;
  }

  UnaryReactor* RunListModels(grpc::ByteBuffer* response) {
    const auto catalog = exchange().ListModels();
    if (catalog.ok()) *response = Serialize(ToResponse(**catalog));
    StartSendTimeout();
    Conclude(catalog.status());
    return this;
  }

 private:
  template <typename Reply>
  void Answer(absl::StatusOr<Reply> reply, grpc::ByteBuffer* response) {
    if (!reply.ok()) return Conclude(reply.status());
    Send(ToResponse(*std::move(reply)), response);
  }

  void Send(const google::protobuf::MessageLite& message, grpc::ByteBuffer* response) {
    *response = Serialize(message);
    StartSendTimeout();
    Conclude(absl::OkStatus());
  }
};

// Workers leave their pieces here and go on, however slowly the client reads. What waits is at most
// the translation of one request, which stays charged to the service until OnDone.
class StreamReactor final : public Reactor<grpc::ServerWriteReactor<grpc::ByteBuffer>> {
 public:
  using Reactor::Reactor;

  StreamReactor* Run(const grpc::ByteBuffer& request) {
    Translate(
        Read(request, ParseRequest),
        [this](const absl::StatusOr<TranslateReply>& reply) {
          StartSendTimeout();
          std::unique_lock lock(mutex_);
          if (reply.ok()) waiting_.push_back(ToStreamResponse(*reply).SerializeAsString());
          outcome_ = reply.status();
          Advance(std::move(lock));
        },
        [this](Piece piece, const Way& way) {
          std::unique_lock lock(mutex_);
          waiting_.push_back(ToStreamResponse(std::move(piece), way).SerializeAsString());
          Advance(std::move(lock));
        });
    return this;
  }

  void OnWriteDone(bool ok) override {
    std::unique_lock lock(mutex_);
    writing_ = false;
    broken_ |= !ok;
    Advance(std::move(lock));
  }

 private:
  // Starts the next write, or concludes once the engine is done and nothing is left to send.
  // gRPC is called with the lock released, because the reactor may be gone when that returns.
  void Advance(std::unique_lock<std::mutex> lock) {
    if (writing_) return;
    if (broken_) waiting_.clear();
    if (!waiting_.empty()) {
      const grpc::Slice bytes(waiting_.front());
      waiting_.pop_front();
      message_ = {&bytes, 1};
      writing_ = true;
      lock.unlock();
      StartWrite(&message_);
    } else if (outcome_) {
      const absl::Status status = broken_ ? absl::CancelledError() : *outcome_;
      lock.unlock();
      Conclude(status);
    }
  }

  std::mutex mutex_;
  std::deque<std::string> waiting_;
  grpc::ByteBuffer message_;
  bool writing_ = false;
  bool broken_ = false;
  std::optional<absl::Status> outcome_;
};

// The methods take bytes, so that a key is checked before anything is parsed, and a request that
// does not parse gets a reason and is counted.
using Generated = v1::TranslationService;
class TranslationService final
    : public Generated::WithRawCallbackMethod_Translate<
          Generated::WithRawCallbackMethod_TranslateStream<
              Generated::WithRawCallbackMethod_ListModels<
                  Generated::WithRawCallbackMethod_DetectLanguage<
                      Generated::WithRawCallbackMethod_Score<Generated::Service>>>>> {
 public:
  TranslationService(server::Service& service, absl::Duration send_timeout)
      : service_(service), timeout_(send_timeout) {}

 private:
  grpc::ServerUnaryReactor* Translate(Context* context, const grpc::ByteBuffer* request,
                                      grpc::ByteBuffer* response) override {
    return (new UnaryReactor(service_, *context, "Translate", timeout_))
        ->RunTranslate(*request, response);
  }

  grpc::ServerWriteReactor<grpc::ByteBuffer>* TranslateStream(
      Context* context, const grpc::ByteBuffer* request) override {
    return (new StreamReactor(service_, *context, "TranslateStream", timeout_))->Run(*request);
  }

  grpc::ServerUnaryReactor* ListModels(Context* context, const grpc::ByteBuffer*,
                                       grpc::ByteBuffer* response) override {
    return (new UnaryReactor(service_, *context, "ListModels", timeout_))->RunListModels(response);
  }

  grpc::ServerUnaryReactor* DetectLanguage(Context* context, const grpc::ByteBuffer* request,
                                           grpc::ByteBuffer* response) override {
    return (new UnaryReactor(service_, *context, "DetectLanguage", timeout_))
        ->RunDetectLanguage(*request, response);
  }

  grpc::ServerUnaryReactor* Score(Context* context, const grpc::ByteBuffer* request,
                                  grpc::ByteBuffer* response) override {
    return (new UnaryReactor(service_, *context, "Score", timeout_))->RunScore(*request, response);
  }

  server::Service& service_;
  const absl::Duration timeout_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTranslationService(Service& service,
                                                      absl::Duration send_timeout) {
  return std::make_unique<TranslationService>(service, send_timeout);
}

}  // namespace tercuman::server
