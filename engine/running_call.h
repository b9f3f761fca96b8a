#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/assembler.h"
#include "engine/decode_task.h"
#include "engine/gate.h"
#include "engine/job_cache.h"
#include "engine/text/passage.h"
#include "engine/translator.h"

namespace tercuman {

// An admitted request: it runs its sentences' tasks, and hands out the pieces in order.
class RunningCall : public Call, public std::enable_shared_from_this<RunningCall> {
 public:
  struct Setup {
    Request request;
    std::vector<text::Document> documents;  // One for each text.
    Translator::DoneCallback done;
    Translator::PieceCallback on_piece;
    std::shared_ptr<JobCache> cache;

    // It has admitted the sentences, which are released as they end.
    std::shared_ptr<Gate> gate;
  };

  explicit RunningCall(Setup setup);

  void Start();
  void Cancel() override;

 private:
  // A sentence at work. One thread has it at a time, but for the answers of a round.
  struct Slot {
    std::string_view source;
    std::string_view target;
    const text::Sentence* sentence = nullptr;
    std::unique_ptr<DecodeTask> task;
    std::vector<JobCache::Answer> answers;
    std::atomic<size_t> awaited = 0;
    bool ran = false;  // Some decode was run for it alone.
    bool asked = false;
    bool done = false;  // Under the lock.
  };

  // Adds the slot's next round to `queries`, or completes its sentence.
  void Advance(size_t index, size_t place, std::vector<JobCache::Query>& queries);
  void OnAnswer(size_t index, size_t position, absl::StatusOr<JobCache::Answer> answer);
  void Fail(absl::Status status);

  // Runs the callbacks that are due, unless another thread is doing so.
  void Deliver(std::unique_lock<std::mutex> lock);
  bool NextPieceIsReady();

  Setup setup_;
  const std::shared_ptr<JobCache::Client> client_;
  std::vector<Slot> slots_;  // The sentences of all the texts, in order.
  std::vector<SentenceResult> results_;

  std::mutex mutex_;
  absl::Status status_;
  int64_t held_ = 0;  // This call's part of what the gate has admitted.
  Usage usage_;
  std::optional<std::chrono::nanoseconds> queue_wait_;
  bool delivering_ = false;  // Stays true once `done` has been called.

  // The delivering thread's.
  std::unique_ptr<Assembler> assembler_;
  size_t first_slot_ = 0;  // Of the text being assembled.
  size_t done_slots_ = 0;  // All before it are done.
  std::vector<Translation> translations_;
};

}  // namespace tercuman
