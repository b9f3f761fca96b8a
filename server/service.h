#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/translator.h"
#include "server/admission.h"
#include "server/api_keys.h"
#include "server/catalog.h"
#include "server/detection.h"
#include "server/itinerary.h"
#include "server/metrics.h"
#include "server/request.h"
#include "server/service_options.h"
#include "server/task_queue.h"

namespace tercuman::server {

// What a transport knows of a call before it reads the request.
struct Arrival {
  std::string_view method;  // A constant of the transport: it becomes a label.
  std::string_view peer;
  std::string_view host;         // If set, all of its connections are one caller.
  std::string_view certificate;  // The client's, if it was verified.

  // As the caller sent them, or empty.
  std::string_view api_key;
  std::string_view request_id;
  std::string_view traceparent;

  absl::Time deadline = absl::InfiniteFuture();
};

struct TranslateReply {
  Response response;
  std::shared_ptr<const Itinerary> itinerary;  // Its routes last as long as the exchange.
  std::string model;                           // That wrote the first translation.
  std::string revision;
  int64_t source_characters = 0;
  absl::Duration elapsed;
};

// What a call gets before the models are served.
absl::Status StillLoading();

// One call, from Service::Begin until End. Thread-safe.
class Exchange {
 public:
  using DoneCallback = std::function<void(absl::StatusOr<TranslateReply>)>;
  using PieceCallback = std::function<void(Piece, const Way&)>;
  using DetectCallback = std::function<void(absl::StatusOr<std::vector<Detection>>)>;

  virtual ~Exchange() = default;

  virtual const std::string& request_id() const = 0;

  // UNAUTHENTICATED for a bad key, UNAVAILABLE before the models are served. The operations below
  // return it too: a transport asks first so as not to parse a stranger's request.
  virtual absl::Status status() const = 0;

  virtual absl::StatusOr<std::shared_ptr<const Catalog>> ListModels() const = 0;

  // At most once. `done` runs exactly once, on any thread, perhaps before this returns. `on_piece`,
  // if set, gets the pieces in order before that. Neither may block.
  virtual void Translate(TranslateRequest request, DoneCallback done,
                         PieceCallback on_piece = nullptr) = 0;

  // In place of Translate, and on the same terms.
  virtual void DetectLanguage(DetectRequest request, DetectCallback done) = 0;

  // Stops the translation, if there is one or will be.
  virtual void Cancel() = 0;

  // How long a caller that got UNAVAILABLE should wait before it tries again.
  virtual absl::Duration RetryDelay() const = 0;

  // Exactly once, after `done` has been called and the reply is sent or abandoned. It logs and
  // counts the call, and gives back what the call was charged.
  virtual void End(absl::StatusCode code) = 0;
};

// Everything about a call that does not depend on its transport: keys, limits, routes, priorities,
// logs and metrics. Thread-safe. Every exchange must end before the service is destroyed.
class Service {
 public:
  // With null `keys`, every caller is let in. The arguments must outlive the service.
  Service(const ServiceOptions& options, Translator& translator, Metrics& metrics,
          Reloading<ApiKeys>* keys);

  // Calls that begin from now on use these models. Those in flight keep theirs.
  void Serve(Catalog catalog);

  // For what a transport tells everyone, with or without a key. Null until Serve.
  std::shared_ptr<const Catalog> catalog();

  const ServiceOptions& options() const { return options_; }
  bool needs_key() const { return keys_ != nullptr; }

  std::shared_ptr<Exchange> Begin(const Arrival& arrival);

  // Whether every exchange had ended before the time ran out.
  bool WaitUntilIdle(absl::Duration timeout);

 private:
  class OpenExchange;

  void Close(const CallRecord& record);

  const ServiceOptions options_;
  Translator& translator_;
  Metrics& metrics_;
  Reloading<ApiKeys>* const keys_;
  Admission admission_;

  std::mutex mutex_;
  std::condition_variable idle_;
  std::shared_ptr<const Catalog> catalog_;
  int open_ = 0;

  TaskQueue intake_;  // Last, because its tasks use the rest.
};

}  // namespace tercuman::server
