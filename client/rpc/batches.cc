#include "client/rpc/batches.h"

#include <deque>
#include <future>
#include <span>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "client/rpc/retry.h"
#include "engine/base/status_macros.h"
#include "tercuman/v1/translation.pb.h"

namespace tercuman::client {
namespace {

constexpr size_t kBatchTexts = 128;
constexpr size_t kBatchBytes = 16 << 10;

using Segments = std::span<const Segment>;

class Batches {
 public:
  Batches(const Connection& connection, const RequestOptions& request, const BatchOptions& options,
          TextSource& source, TranslationSink& sink)
      : connection_(connection),
        request_(MakeRequest(request)),
        options_(options),
        source_(source),
        sink_(sink),
        retrier_(options.patience_seconds) {}

  absl::Status RunUnary() {
    std::deque<InFlight> window;
    // Runs before the futures' destructors, which wait for their calls.
    const absl::Cleanup cancel = [this] { stop_.request_stop(); };
    for (bool ended = false; !ended || !window.empty();) {
      if (window.empty() || (!ended && window.size() < options_.parallel && Ready())) {
        TERCUMAN_ASSIGN_OR_RETURN(std::vector<Segment> batch, ReadBatch());
        ended = batch.empty();
        if (!ended) Start(window.emplace_back(std::move(batch)));
      } else {
        TERCUMAN_RETURN_IF_ERROR(Deliver(window.front()));
        window.pop_front();
      }
    }
    return absl::OkStatus();
  }

  absl::Status RunStreams() {
    while (true) {
      TERCUMAN_ASSIGN_OR_RETURN(const std::vector<Segment> batch, ReadBatch());
      if (batch.empty()) return absl::OkStatus();
      absl::Status sink_status;
      const Segment* last_tried = nullptr;
      const absl::Status status = Send(batch, [&](Segments part, bool& repeatable) {
        last_tried = part.data();
        return connection_.TranslateStream(RequestFor(part), [&](const auto& message) {
          repeatable = false;
          if (message.has_piece()) {
            const auto& piece = message.piece();
            sink_status =
                sink_.Add(part[piece.text_index()], piece.translation(), piece.ends_text());
          } else if (message.has_summary()) {
            const auto& summary = message.summary();
            sink_.EndCall(summary.model(), summary.revision(), summary.usage());
          }
          return sink_status;
        });
      });
      TERCUMAN_RETURN_IF_ERROR(sink_status);
      if (!status.ok()) return Blame(*last_tried, status);
    }
  }

 private:
  // One try at some segments. It clears `repeatable` once part of its result has been used.
  using Attempt = std::function<absl::Status(Segments, bool& repeatable)>;

  struct InFlight {
    std::vector<Segment> batch;
    std::vector<v1::TranslateResponse> responses;  // Several if the batch was split.
    std::future<absl::Status> status;
  };

  bool Ready() { return ahead_ || source_.Ready(); }

  // Waits for one segment, then takes those that are ready and can share its request. Empty at the
  // end of the source.
  absl::StatusOr<std::vector<Segment>> ReadBatch() {
    std::vector<Segment> batch;
    size_t bytes = 0;
    do {
      if (!ahead_) {
        TERCUMAN_ASSIGN_OR_RETURN(ahead_, source_.Next());
      }
      if (!ahead_) break;
      if (!batch.empty() && (ahead_->format != batch[0].format || ahead_->from != batch[0].from))
        break;
      bytes += ahead_->text.size();
      batch.push_back(*std::move(ahead_));
      ahead_.reset();
    } while (batch.size() < kBatchTexts && bytes < kBatchBytes && Ready());
    return batch;
  }

  v1::TranslateRequest RequestFor(Segments segments) const {
    v1::TranslateRequest request = request_;
    SetFormat(segments[0].format, request);
    if (!segments[0].from.empty()) request.set_source_language(segments[0].from);
    for (const Segment& segment : segments) request.add_texts(segment.text);
    return request;
  }

  void Start(InFlight& call) {
    call.status = std::async(std::launch::async, [this, &call] {
      return Send(call.batch, [&](Segments part, bool&) {
        auto response = connection_.Translate(RequestFor(part), stop_.get_token());
        if (!response.ok()) return response.status();
        call.responses.push_back(*std::move(response));
        return absl::OkStatus();
      });
    });
  }

  absl::Status Deliver(InFlight& call) {
    absl::Status status = call.status.get();
    auto segment = call.batch.begin();
    for (const v1::TranslateResponse& response : call.responses) {
      for (const v1::Translation& translation : response.translations()) {
        TERCUMAN_RETURN_IF_ERROR(sink_.Add(*segment++, translation, /*ends_segment=*/true));
      }
      sink_.EndCall(response.model(), response.revision(), response.usage());
    }
    return status.ok() ? status : Blame(*segment, status);
  }

  // Makes attempts, in the order of the segments, until all are translated or one cannot be.
  absl::Status Send(Segments segments, const Attempt& attempt) {
    bool is_unused = true;
    const absl::Status status = retrier_.Run(
        [&](bool& repeatable) {
          absl::Status result = attempt(segments, repeatable);
          is_unused = repeatable;
          return result;
        },
        stop_.get_token());
    if (status.ok()) return absl::OkStatus();
    if (!is_unused || !absl::IsResourceExhausted(status) || segments.size() == 1) {
      return connection_.Explain(status);
    }
    TERCUMAN_RETURN_IF_ERROR(Send(segments.first(segments.size() / 2), attempt));
    return Send(segments.subspan(segments.size() / 2), attempt);
  }

  // Says where the work stopped, unless it never began and the texts are not the cause.
  absl::Status Blame(const Segment& first, const absl::Status& status) const {
    const int64_t line = first.line;
    if (line == 1 && !absl::IsResourceExhausted(status)) return status;
    return absl::Status(status.code(), absl::StrCat(source_.Locate(line), ": ", status.message()));
  }

  const Connection& connection_;
  const v1::TranslateRequest request_;
  const BatchOptions options_;
  TextSource& source_;
  TranslationSink& sink_;
  std::optional<Segment> ahead_;  // Read, and not yet in a batch.
  std::stop_source stop_;
  Retrier retrier_;
};

}  // namespace

absl::Status TranslateAll(const Connection& connection, const RequestOptions& request,
                          const BatchOptions& options, TextSource& source, TranslationSink& sink) {
  Batches batches(connection, request, options, source, sink);
  return options.stream ? batches.RunStreams() : batches.RunUnary();
}

}  // namespace tercuman::client
