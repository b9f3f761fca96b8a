#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/translator.h"
#include "server/api_keys.h"
#include "server/catalog.h"
#include "server/detection.h"
#include "server/itinerary.h"
#include "server/metrics.h"
#include "server/task_queue.h"

namespace tercuman::server {

class Admission;

struct ServiceOptions {
  size_t max_texts = 4096;
  // A translation of this much still fits the 4 MiB that gRPC's clients accept by default.
  size_t max_request_bytes = size_t{2} << 20;

  // For each priority: what its requests may be charged, from admission until the reply is sent.
  // The engine's queue bounds the work; this bounds the text, which a slow reader keeps alive.
  size_t max_held_bytes = size_t{32} << 20;

  // A request with no priority is interactive if it is within both.
  size_t interactive_texts = 16;
  size_t interactive_bytes = 2048;

  int intake_threads = 1;  // They split and tokenize large bulk requests.
  bool log_calls = true;

  // What a transport takes beside the text, so that a request near a limit is refused by the
  // service, which names the flag.
  size_t framing_bytes() const { return 8 * max_texts + (1 << 20); }
};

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

// What a caller has set of Decoding. The rest is the default, or a text-to-text model's own.
struct DecodingChoices {
  std::optional<int> beam_size;
  std::optional<int> max_tokens;
  std::optional<int> min_tokens;
  std::optional<float> length_penalty;
  bool exact = false;
  std::optional<float> repetition_penalty;
  std::optional<int> no_repeat_ngram;
  int alternatives = 0;
};

struct TranslateRequest {
  std::vector<std::string> texts;
  std::string source_language;  // Empty or "auto" to detect each text's.
  std::string target_language;
  std::string model;
  DecodingChoices decoding;
  std::optional<Priority> priority;
  Format format = Format::kPlain;
  std::vector<GlossaryEntry> glossary;
  std::vector<std::string> do_not_translate;
  bool alignments = false;
  std::vector<std::string> targets;  // This and the next are as in Request.
  bool score_only = false;
};

struct DetectRequest {
  std::vector<std::string> texts;
  Format format = Format::kPlain;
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
  ~Service();

  // Calls that begin from now on use these models. Those in flight keep theirs.
  void Serve(Catalog catalog);

  // For what a transport tells everyone, with or without a key. Null until Serve.
  std::shared_ptr<const Catalog> catalog();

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
  const std::unique_ptr<Admission> admission_;

  std::mutex mutex_;
  std::condition_variable idle_;
  std::shared_ptr<const Catalog> catalog_;
  int open_ = 0;

  TaskQueue intake_;  // Last, because its tasks use the rest.
};

}  // namespace tercuman::server
