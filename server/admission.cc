#include "server/admission.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "engine/gate.h"
#include "server/names.h"
#include "server/random.h"

namespace tercuman::server {
namespace {

// A text costs the model about this many bytes' work, whatever its length.
constexpr size_t kWorkPerText = 16;

// About what one worker's batch holds.
constexpr int64_t kWorkPerBatch = 12 << 10;

// Shorter waits are not foreseen well, because a batch that is still filling takes them in.
constexpr absl::Duration kShortestRefusedWait = absl::Milliseconds(500);

// What a call and a text are charged beside their bytes, so that empty ones are bounded too.
constexpr size_t kBytesPerCall = 8192;
constexpr size_t kBytesPerText = 64;

// What a request holds beside its texts: terms and targets.
struct TermSizes {
  size_t count = 0;
  size_t bytes = 0;
};

TermSizes MeasureTerms(const TranslateRequest& request) {
  TermSizes sizes = {.count = request.glossary.size() + request.do_not_translate.size()};
  for (const auto& [source, target] : request.glossary)
    sizes.bytes += source.size() + target.size();
  for (const std::string& term : request.do_not_translate) sizes.bytes += term.size();
  sizes.count += request.targets.size();
  for (const std::string& target : request.targets) sizes.bytes += target.size();
  return sizes;
}

absl::Status TooLarge(size_t amount, const char* unit, size_t limit, const char* flag) {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "The request has %d %s, and the limit is %d. Split it, or raise the server's %s.", amount,
      unit, limit, flag));
}

}  // namespace

absl::StatusOr<Claim> Admission::Assess(const TranslateRequest& request, uint64_t caller,
                                        std::optional<Priority> fixed) const {
  const size_t texts = request.texts.size();
  const TermSizes terms = MeasureTerms(request);
  size_t bytes = 0;
  for (const std::string& text : request.texts) bytes += text.size();
  if (texts > options_.max_texts)
    return TooLarge(texts, "texts", options_.max_texts, "--max-texts");
  if (bytes + terms.bytes > options_.max_request_bytes) {
    return TooLarge(bytes + terms.bytes, "bytes of text", options_.max_request_bytes,
                    "--max-request-bytes");
  }
  const bool small = texts <= options_.interactive_texts && bytes <= options_.interactive_bytes;
  const Priority by_size = small ? Priority::kInteractive : Priority::kBulk;
  return Claim{.priority = fixed.value_or(request.priority.value_or(by_size)),
               .caller = caller,
               .bytes = kBytesPerCall + kBytesPerText * (texts + terms.count) + bytes + terms.bytes,
               .work = static_cast<int64_t>(bytes + kWorkPerText * (texts + 1))};
}

absl::Status Admission::Charge(const Claim& claim, absl::Time deadline) {
  const std::lock_guard lock(mutex_);
  auto& [held, bytes_by_caller, backlog, last_queue_wait] =
      accounts_[static_cast<int>(claim.priority)];
  const char* priority = Name(claim.priority);
  // A lone request always fits, so a refusal is always worth a retry.
  if (held.calls > 0 && held.bytes + claim.bytes > options_.max_held_bytes) {
    return absl::UnavailableError(
        absl::StrFormat("The server holds all the %s requests it can. Retry soon.", priority));
  }
  if (const auto own = bytes_by_caller.find(claim.caller);
      own != bytes_by_caller.end() &&
      !IsFairShare(own->second + claim.bytes, options_.max_held_bytes - held.bytes - claim.bytes)) {
    return absl::UnavailableError(absl::StrFormat(
        "The server holds all the %s requests it can for one caller. Retry soon.", priority));
  }
  // A queue of calls that expire as they reach the workers would complete nothing.
  const absl::Time now = absl::Now();
  const absl::Duration wait = backlog.Wait(claim.caller);
  if (wait > std::max(kShortestRefusedWait, (deadline - now) / 2)) {
    return absl::UnavailableError(absl::StrFormat(
        "This caller's %s calls wait about %.1f s, too long for this deadline. Retry soon.",
        priority, absl::ToDoubleSeconds(wait)));
  }
  backlog.Add(claim.caller, claim.work, now, kWorkPerBatch * options_.workers);
  bytes_by_caller[claim.caller] += claim.bytes;
  held = {.calls = held.calls + 1, .bytes = held.bytes + claim.bytes};
  metrics_.SetHeld(claim.priority, held);
  return absl::OkStatus();
}

void Admission::Release(const Claim& claim, const CallRecord& record) {
  const std::lock_guard lock(mutex_);
  auto& [held, bytes_by_caller, backlog, last_queue_wait] =
      accounts_[static_cast<int>(claim.priority)];
  backlog.Remove(claim.caller, claim.work, record.code == absl::StatusCode::kOk, absl::Now());
  bytes_by_caller[claim.caller] -= claim.bytes;
  if (bytes_by_caller[claim.caller] == 0) bytes_by_caller.erase(claim.caller);
  held = {.calls = held.calls - 1, .bytes = held.bytes - claim.bytes};
  metrics_.SetHeld(claim.priority, held);
  if (record.usage) last_queue_wait = absl::FromChrono(record.usage->queue_wait);
}

// A queue frees a useful share of its room in a share of the time that it takes to cross. The
// spread keeps callers that were refused together from coming back together.
absl::Duration Admission::RetryDelay(Priority priority) {
  const std::lock_guard lock(mutex_);
  const absl::Duration least = absl::Milliseconds(priority == Priority::kBulk ? 1000 : 100);
  const absl::Duration wait = accounts_[static_cast<int>(priority)].last_queue_wait;
  return std::clamp(wait / 8, least, absl::Seconds(10)) *
         std::uniform_real_distribution(1.0, 1.5)(Random());
}

}  // namespace tercuman::server
