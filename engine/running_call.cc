#include "engine/running_call.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/sentence_task.h"
#include "engine/whole_text_task.h"

namespace tercuman {
namespace {

// Jobs go to the runner in batches that double, so that the workers start at once.
constexpr size_t kFirstBatch = 8;
constexpr size_t kLargestBatch = 128;

}  // namespace

RunningCall::RunningCall(Setup setup)
    : setup_(std::move(setup)),
      client_(std::make_shared<JobCache::Client>(
          JobCache::Client{setup_.request.model, setup_.request.cache_scope,
                           setup_.request.priority, setup_.request.caller})) {
  for (const auto& document : setup_.documents) held_ += std::ssize(document.sentences);
  slots_ = std::vector<Slot>(held_);
  results_.resize(held_);
  auto slot = slots_.begin();
  for (size_t text = 0; text < setup_.documents.size(); ++text) {
    if (!setup_.request.targets.empty() && !setup_.documents[text].sentences.empty()) {
      slot->target = setup_.request.targets[text];
    }
    for (const text::Sentence& sentence : setup_.documents[text].sentences) {
      slot->source = setup_.request.texts[text];
      (slot++)->sentence = &sentence;
    }
  }
}

void RunningCall::Start() {
  std::vector<size_t> order(slots_.size());
  std::iota(order.begin(), order.end(), 0);
  // With the longest first, the last batch is not left waiting for one long sentence.
  if (!setup_.on_piece) {
    std::ranges::stable_sort(order, std::greater(),
                             [&](size_t index) { return slots_[index].sentence->text.size(); });
  }
  Deliver(std::unique_lock(mutex_));  // Texts at the start may have nothing to translate.

  std::vector<JobCache::Query> queries;
  size_t batch = kFirstBatch;
  for (size_t place = 0; place < order.size(); ++place) {
    Slot& slot = slots_[order[place]];
    const Request& request = setup_.request;
    if (TakesWholeTexts(request)) {
      slot.task = std::make_unique<WholeTextTask>(request, slot.source, slot.target);
    } else {
      slot.task = std::make_unique<SentenceTask>(request, slot.source, *slot.sentence, slot.target);
    }
    Advance(order[place], place, queries);
    if (queries.size() >= batch || place + 1 == order.size()) {
      setup_.cache->Run(client_, std::exchange(queries, {}), client_->caller);
      batch = std::min(2 * batch, kLargestBatch);
    }
  }
}

void RunningCall::Advance(size_t index, size_t place, std::vector<JobCache::Query>& queries) {
  Slot& slot = slots_[index];
  std::vector<std::shared_ptr<const Decoded>> decoded;
  decoded.reserve(slot.answers.size());
  for (JobCache::Answer& answer : slot.answers) {
    slot.ran |= !answer.shared;
    decoded.push_back(std::move(answer.decoded));
  }
  std::vector<Decode> round = slot.task->Advance(decoded);
  slot.answers.assign(round.size(), {});
  slot.awaited = round.size();
  for (size_t position = 0; position < round.size(); ++position) {
    queries.push_back({std::move(round[position]), place,
                       [self = shared_from_this(), index, position](auto answer) {
                         self->OnAnswer(index, position, std::move(answer));
                       }});
  }
  if (!round.empty()) {
    slot.asked = true;
    return;
  }

  Usage usage = {.sentences = 1, .cached_sentences = slot.asked && !slot.ran ? 1 : 0};
  results_[index] = slot.task->Finish(usage);
  slot.task.reset();
  std::unique_lock lock(mutex_);
  if (!status_.ok()) return;
  slot.done = true;
  usage_ += usage;
  --held_;
  setup_.gate->Release(client_->caller, 1);
  Deliver(std::move(lock));
}

void RunningCall::OnAnswer(size_t index, size_t position, absl::StatusOr<JobCache::Answer> answer) {
  if (!answer.ok()) {
    Fail(std::move(answer).status());
    return;
  }
  if (!answer->shared) {
    const std::lock_guard lock(mutex_);
    queue_wait_ = std::min(queue_wait_.value_or(answer->queue_wait), answer->queue_wait);
  }
  Slot& slot = slots_[index];
  slot.answers[position] = *std::move(answer);
  if (--slot.awaited > 0) return;
  std::vector<JobCache::Query> queries;
  Advance(index, 0, queries);
  // A repair has a lane of its own. At the back of its caller's, it would hold up a whole stream.
  if (!queries.empty()) setup_.cache->Run(client_, std::move(queries), ~client_->caller);
}

void RunningCall::Cancel() { Fail(absl::CancelledError("The call was cancelled.")); }

void RunningCall::Fail(absl::Status status) {
  const auto self = shared_from_this();  // `done` may drop the last handle.
  std::unique_lock lock(mutex_);
  // With no sentence left, the last pieces are already on their way.
  if (!status_.ok() || held_ == 0) return;
  lock.unlock();
  setup_.cache->Leave(*client_);
  lock.lock();
  if (!status_.ok() || held_ == 0) return;
  status_ = std::move(status);
  setup_.gate->Release(client_->caller, std::exchange(held_, 0));
  Deliver(std::move(lock));
}

bool RunningCall::NextPieceIsReady() {
  const size_t text = translations_.size();
  if (text == setup_.documents.size()) return false;
  if (!assembler_) {
    const text::Document& document = setup_.documents[text];
    assembler_ = std::make_unique<Assembler>(
        setup_.request.texts[text], document,
        std::span(results_).subspan(first_slot_, document.sentences.size()));
  }
  while (done_slots_ < slots_.size() && slots_[done_slots_].done) ++done_slots_;
  return first_slot_ + assembler_->SentencesNeeded() <= done_slots_;
}

void RunningCall::Deliver(std::unique_lock<std::mutex> lock) {
  if (std::exchange(delivering_, true)) return;
  while (status_.ok() && NextPieceIsReady()) {
    lock.unlock();
    Piece piece = {translations_.size(), assembler_->NextPiece(), assembler_->finished()};
    if (piece.ends_text) {
      first_slot_ += setup_.documents[piece.text_index].sentences.size();
      translations_.push_back(assembler_->TakeWhole());
      assembler_.reset();
    }
    if (setup_.on_piece) setup_.on_piece(std::move(piece));
    lock.lock();
  }
  if (status_.ok() && translations_.size() < setup_.documents.size()) {
    delivering_ = false;
    return;
  }
  usage_.queue_wait = queue_wait_.value_or(std::chrono::nanoseconds(0));
  absl::StatusOr<Response> response = Response{std::move(translations_), usage_};
  if (!status_.ok()) response = status_;
  lock.unlock();
  // The callbacks may own the handle to this call, so they do not stay.
  setup_.on_piece = nullptr;
  std::exchange(setup_.done, nullptr)(std::move(response));
}

}  // namespace tercuman
