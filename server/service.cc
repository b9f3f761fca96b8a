#include "server/service.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "engine/base/status_macros.h"
#include "server/destination.h"
#include "server/language_parts.h"
#include "server/names.h"
#include "server/random.h"
#include "server/relay.h"

namespace tercuman::server {
namespace {

using Clock = std::chrono::steady_clock;

// A request charged more than this takes too long to split and tokenize on a transport's thread.
constexpr size_t kInlineBytes = 32768;

bool IsTraceparent(std::string_view text) {
  constexpr std::string_view kForm = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  return std::ranges::equal(text, kForm, [](char c, char form) {
    return form == 'x' ? absl::ascii_isxdigit(c) : c == form;
  });
}

int64_t CodePoints(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

absl::Status StillLoading() {
  return absl::UnavailableError("The server is still loading its models.");
}

class Service::OpenExchange final : public Exchange,
                                    public std::enable_shared_from_this<OpenExchange> {
 public:
  OpenExchange(Service& service, const Arrival& arrival, std::shared_ptr<const Catalog> catalog)
      : service_(service), deadline_(arrival.deadline), catalog_(std::move(catalog)) {
    record_.method = arrival.method;
    record_.peer = arrival.peer;
    record_.request_id = IsLabel(arrival.request_id) ? std::string(arrival.request_id)
                                                     : absl::StrFormat("%016x", Random()());
    if (IsTraceparent(arrival.traceparent)) record_.traceparent = arrival.traceparent;
    status_ = Identify(arrival);
    if (status_.ok() && catalog_ == nullptr) status_ = StillLoading();
  }

  const std::string& request_id() const override { return record_.request_id; }
  absl::Status status() const override { return status_; }

  absl::StatusOr<std::shared_ptr<const Catalog>> ListModels() const override {
    TERCUMAN_RETURN_IF_ERROR(status_);
    return catalog_;
  }

  void Translate(TranslateRequest request, DoneCallback done, PieceCallback on_piece) override {
    if (!status_.ok()) return done(status_);
    absl::StatusOr<Destination> destination = FindDestination(*catalog_, request);
    if (!destination.ok()) return done(destination.status());
    record_.pair = destination->name;
    if (const std::optional<Route>& route = destination->route) NameModel(*route);
    const absl::StatusOr<Priority> priority = Admit(request);
    if (!priority.ok()) return done(priority.status());
    // Relay checks the options against this model, and then puts each leg's in its place.
    const auto translates = std::ranges::find_if(
        destination->models, [](const auto& one) { return !one.loaded->directions.empty(); });
    Request work{.model = translates == destination->models.end() ? nullptr : translates->loaded,
                 .texts = std::move(request.texts),
                 .decoding = destination->decoding,
                 .priority = *priority,
                 .caller = caller_,
                 .cache_scope = cache_scope_,
                 .format = request.format,
                 .glossary = std::move(request.glossary),
                 .do_not_translate = std::move(request.do_not_translate),
                 .alignments = request.alignments,
                 .targets = std::move(request.targets),
                 .score_only = request.score_only};
    Run([self = shared_from_this(), work = std::move(work), destination = *std::move(destination),
         done = std::move(done), on_piece = std::move(on_piece)]() mutable {
      self->Submit(std::move(work), destination, done, on_piece);
    });
  }

  void DetectLanguage(DetectRequest request, DetectCallback done) override {
    absl::Status status = status_;
    status.Update(CanDetect());
    TranslateRequest asked = {.texts = std::move(request.texts), .format = request.format};
    if (status.ok()) status = Admit(asked).status();
    if (!status.ok()) return done(status);
    Run([self = shared_from_this(), request = std::move(asked), done = std::move(done)] {
      const std::vector<std::string> likely = SourceLanguages(*self->catalog_, "");
      std::vector<Detection> detections;
      detections.reserve(request.texts.size());
      for (const std::string& text : request.texts) {
        detections.push_back(DetectMainLanguage(text, request.format, likely));
      }
      done(std::move(detections));
    });
  }

  void Cancel() override {
    std::unique_lock lock(mutex_);
    over_ = true;
    const std::shared_ptr<Call> call = std::move(call_);
    lock.unlock();
    if (call != nullptr) call->Cancel();
  }

  absl::Duration RetryDelay() const override {
    return service_.admission_.RetryDelay(record_.priority.value_or(Priority::kBulk));
  }

  void End(absl::StatusCode code) override {
    Cancel();  // Lets go of the engine's call, whose callback holds this exchange.
    record_.code = code;
    record_.duration = Elapsed();
    if (claim_.bytes > 0) service_.admission_.Release(claim_, record_);
    service_.Close(record_);
  }

 private:
  absl::Duration Elapsed() const { return absl::FromChrono(Clock::now() - began_); }

  // A caller is its key, or else its certificate, or else where it calls from. Only the first two
  // are proven, so only they have a cache to themselves.
  absl::Status Identify(const Arrival& arrival) {
    const std::hash<std::string_view> hash;
    if (service_.keys_ == nullptr) {
      cache_scope_ = arrival.certificate.empty() ? "" : Sha256(arrival.certificate);
      const std::string_view place = arrival.host.empty() ? arrival.peer : arrival.host;
      caller_ = hash(cache_scope_.empty() ? place : cache_scope_);
      return absl::OkStatus();
    }
    if (arrival.api_key.empty()) {
      return absl::UnauthenticatedError(
          "This server needs an API key. Send it as \"authorization: Bearer KEY\".");
    }
    const std::shared_ptr<const ApiKeys> keys = service_.keys_->Get();
    const ApiKey* key = keys->Find(arrival.api_key);
    if (key == nullptr) return absl::UnauthenticatedError("The API key is not known.");
    record_.key = key->name;
    fixed_priority_ = key->priority;
    cache_scope_ = key->digest;
    caller_ = hash(key->name);
    return absl::OkStatus();
  }

  absl::StatusOr<Priority> Admit(const TranslateRequest& request) {
    TERCUMAN_ASSIGN_OR_RETURN(const Claim claim,
                              service_.admission_.Assess(request, caller_, fixed_priority_));
    record_.priority = claim.priority;
    record_.texts = std::ssize(request.texts);
    for (const std::string& text : request.texts) record_.source_characters += CodePoints(text);
    TERCUMAN_RETURN_IF_ERROR(service_.admission_.Charge(claim, deadline_));
    claim_ = claim;
    return claim.priority;
  }

  // Here and now, unless the request is large enough to hold up this thread's other work.
  void Run(std::function<void()> task) {
    if (record_.priority == Priority::kBulk && claim_.bytes > kInlineBytes) {
      return service_.intake_.Add(std::move(task));
    }
    task();
  }

  // The call goes by the last model of its first route.
  void NameModel(const Route& route) {
    if (route.empty() || !record_.model.empty()) return;
    record_.model = route.back().model->name;
    revision_ = route.back().model->revision;
  }

  // Once `done` has run, the service may be gone: only this object is touched after that.
  void Submit(Request request, const Destination& destination, const DoneCallback& done,
              const PieceCallback& on_piece) {
    std::unique_lock lock(mutex_);
    const bool cancelled = over_;
    lock.unlock();
    if (cancelled) return done(absl::CancelledError("The call was cancelled."));

    const auto itinerary = std::make_shared<Itinerary>(
        destination.route
            ? OneWay(*destination.route, request.texts)
            : DetectWays(destination.models, request.texts, request.format, destination.target));
    for (Way& way : itinerary->ways) {
      PreferRegion(destination.regional_target, way.route);
      NameModel(way.route);
    }

    const auto self = shared_from_this();
    const auto before_submit = Clock::now() - began_;
    RelaySetup setup{.translator = service_.translator_,
                     .request = std::move(request),
                     .itinerary = itinerary,
                     // Only while a leg runs, when `done` still holds this exchange.
                     .defer = [this](std::function<void()> task) { Run(std::move(task)); },
                     .done =
                         [self, done, itinerary, before_submit](absl::StatusOr<Relayed> relayed) {
                           if (!relayed.ok()) return done(relayed.status());
                           relayed->response.usage.queue_wait += before_submit;
                           done(self->Reply(*std::move(relayed), itinerary));
                         },
                     .on_piece = on_piece};
    const absl::StatusOr<std::shared_ptr<Call>> call = Relay(std::move(setup));
    if (!call.ok()) return done(call.status());

    lock.lock();
    if (!over_) {
      call_ = *call;
      return;
    }
    lock.unlock();
    (*call)->Cancel();
  }

  TranslateReply Reply(Relayed relayed, std::shared_ptr<const Itinerary> itinerary) {
    record_.usage = relayed.response.usage;
    record_.by_model = std::move(relayed.by_model);
    size_t text = 0;
    for (const Translation& translation : relayed.response.translations) {
      record_.target_characters += CodePoints(translation.text);
      for (const char* name : itinerary->WarningNames(text++, translation)) {
        record_.warnings.push_back(name);
      }
    }
    return {.response = std::move(relayed.response),
            .itinerary = std::move(itinerary),
            .model = record_.model,
            .revision = revision_,
            .source_characters = record_.source_characters,
            .elapsed = Elapsed()};
  }

  Service& service_;
  const absl::Time deadline_;
  const Clock::time_point began_ = Clock::now();
  const std::shared_ptr<const Catalog> catalog_;

  // Written by the constructor, Translate, the engine's callback and End, which run in turn.
  absl::Status status_;
  CallRecord record_;
  std::optional<Priority> fixed_priority_;
  uint64_t caller_ = 0;
  std::string cache_scope_;
  std::string revision_;
  Claim claim_;  // Of no bytes, unless the call was admitted.

  std::mutex mutex_;
  bool over_ = false;  // Cancelled or ended.
  std::shared_ptr<Call> call_;
};

Service::Service(const ServiceOptions& options, Translator& translator, Metrics& metrics,
                 Reloading<ApiKeys>* keys)
    : options_(options),
      translator_(translator),
      metrics_(metrics),
      keys_(keys),
      admission_(options, metrics),
      intake_((options.workers + 7) / 8) {}

void Service::Serve(Catalog catalog) {
  metrics_.SetModels(catalog);
  const std::lock_guard lock(mutex_);
  catalog_ = std::make_shared<const Catalog>(std::move(catalog));
}

std::shared_ptr<const Catalog> Service::catalog() {
  const std::lock_guard lock(mutex_);
  return catalog_;
}

std::shared_ptr<Exchange> Service::Begin(const Arrival& arrival) {
  std::unique_lock lock(mutex_);
  ++open_;
  std::shared_ptr<const Catalog> catalog = catalog_;
  lock.unlock();
  return std::make_shared<OpenExchange>(*this, arrival, std::move(catalog));
}

bool Service::WaitUntilIdle(absl::Duration timeout) {
  std::unique_lock lock(mutex_);
  return idle_.wait_for(lock, absl::ToChronoMilliseconds(timeout), [this] { return open_ == 0; });
}

void Service::Close(const CallRecord& record) {
  metrics_.RecordCall(record);
  if (options_.log_calls) LogCall(record);
  const std::lock_guard lock(mutex_);
  if (--open_ == 0) idle_.notify_all();
}

}  // namespace tercuman::server
