#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "engine/translator.h"

namespace tercuman {

// A model with the directions en-de, en-fr, en-zh, zh-en, tr-en and en-ar, and no weights. Its
// tokenizer has a token for each word and mark. It lacks "Ł", "Ä", "Ö", "<", braces and all above
// U+FFFF.
std::shared_ptr<const LoadedModel> FakeModel(int max_positions = 512);

// What the fake model makes of `text`: words are rotated by 13 letters, unless they hold a digit.
std::string Rotated(std::string_view text);

// The source's words for a job of the fake model. A word begins with the space before it.
std::vector<std::string> SourceWords(const Job& job);

struct OutputWord {
  std::string text;
  size_t source = 0;  // The word of SourceWords that it attends to.
};

using Behaviour = std::function<std::vector<OutputWord>(const Job&)>;
std::vector<OutputWord> CopyWords(const Job& job);
std::vector<OutputWord> RotateWords(const Job& job);

// Runs jobs in order on its threads or, with none, when it is told to.
class FakeRunner : public JobRunner {
 public:
  struct Waiting {
    Job job;
    Priority priority;
    uint64_t caller;
  };

  explicit FakeRunner(int threads = 0, Behaviour behaviour = RotateWords);
  ~FakeRunner() override;

  void Submit(std::vector<Job> jobs, Priority priority, uint64_t caller) override;
  void SweepCancelled() override;

  // Only with no threads.
  std::deque<Waiting>& waiting() { return waiting_; }
  void RunOne(size_t index = 0);
  void RunAll();

  int jobs_run() const { return jobs_run_; }

 private:
  void Run(const Job& job);
  void Work();

  Behaviour behaviour_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Waiting> waiting_;
  bool stopping_ = false;
  std::atomic<int> jobs_run_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace tercuman
