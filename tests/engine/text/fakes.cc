#include "tests/engine/text/fakes.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "absl/strings/ascii.h"
#include "engine/text/unicode.h"

namespace tercuman {
namespace {

constexpr int32_t kEnd = 1;
constexpr int32_t kUnknown = 2;
constexpr int32_t kFirstDirection = 3;
constexpr int32_t kFirstWord = 16;

// Gives ids to words as they come.
class Vocabulary {
 public:
  static Vocabulary& Shared() {
    static Vocabulary vocabulary;
    return vocabulary;
  }

  int32_t Id(const std::string& word) {
    if (word == "<unk>") return kUnknown;
    const std::lock_guard lock(mutex_);
    const auto [found, added] = ids_.emplace(word, kFirstWord + words_.size());
    if (added) words_.push_back(word);
    return found->second;
  }

  std::string Word(int32_t id) {
    const std::lock_guard lock(mutex_);
    return id < kFirstWord ? "" : words_[id - kFirstWord];
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, int32_t> ids_;
  std::vector<std::string> words_;
};

bool IsUnknown(char32_t c) {
  return c > 0xFFFF || std::u32string_view(U"ŁÄÖ<{}").find(c) != std::u32string_view::npos;
}

class WordTokenizer : public Tokenizer {
 public:
  std::vector<Token> Encode(std::string_view text, Side /*side*/) const override {
    std::vector<Token> tokens;
    size_t end = 0;
    for (const text::Range word : text::SplitWords(text)) {
      const std::string piece =
          (word.begin > end || end == 0 ? " " : "") + std::string(word.In(text));
      tokens.push_back({text::HasAny(piece, IsUnknown) ? kUnknown : Vocabulary::Shared().Id(piece),
                        static_cast<uint32_t>(word.begin), static_cast<uint32_t>(word.end)});
      end = word.end;
    }
    return tokens;
  }

  DecodedText Decode(std::span<const int32_t> ids, Side /*side*/) const override {
    DecodedText decoded;
    for (const int32_t id : ids) {
      const auto begin = static_cast<uint32_t>(decoded.text.size());
      const std::string word = Vocabulary::Shared().Word(id);
      decoded.text += begin == 0 ? absl::StripLeadingAsciiWhitespace(word) : word;
      decoded.tokens.push_back({id, begin, static_cast<uint32_t>(decoded.text.size())});
    }
    return decoded;
  }

  int32_t unknown_token(Side /*side*/) const override { return kUnknown; }
};

}  // namespace

std::shared_ptr<const LoadedModel> FakeModel(int max_positions) {
  LoadedModel model = {.family = "fake", .tokenizer = std::make_shared<WordTokenizer>()};
  model.architecture.max_positions = max_positions;
  model.architecture.end_token = kEnd;
  for (const auto& [from, to] : std::initializer_list<std::pair<const char*, const char*>>{
           {"en", "de"}, {"en", "fr"}, {"en", "zh"}, {"zh", "en"}, {"tr", "en"}, {"en", "ar"}}) {
    const auto prefix = static_cast<int32_t>(kFirstDirection + model.directions.size());
    model.directions.push_back({from, to, {prefix}, {kEnd}});
  }
  return std::make_shared<const LoadedModel>(std::move(model));
}

std::string Rotated(std::string_view text) {
  std::string rotated(text);
  for (const text::Range word : text::SplitWords(text)) {
    if (text::HasAny(word.In(text), text::IsDigit)) continue;
    for (size_t at = word.begin; at < word.end; ++at) {
      const char c = text[at];
      if (absl::ascii_isalpha(c)) rotated[at] += absl::ascii_tolower(c) < 'n' ? 13 : -13;
    }
  }
  return rotated;
}

std::vector<std::string> SourceWords(const Job& job) {
  std::vector<std::string> words;
  for (size_t i = 1; i + 1 < job.source.size(); ++i) {
    words.push_back(Vocabulary::Shared().Word(job.source[i]));
  }
  return words;
}

std::vector<OutputWord> CopyWords(const Job& job) {
  std::vector<OutputWord> output;
  for (std::string& word : SourceWords(job)) output.push_back({std::move(word), output.size()});
  return output;
}

std::vector<OutputWord> RotateWords(const Job& job) {
  std::vector<OutputWord> output = CopyWords(job);
  for (OutputWord& word : output) word.text = Rotated(word.text);
  return output;
}

FakeRunner::FakeRunner(int threads, Behaviour behaviour) : behaviour_(std::move(behaviour)) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

FakeRunner::~FakeRunner() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  while (!waiting_.empty()) {
    const Job job = std::move(waiting_.front().job);
    waiting_.pop_front();
    job.done(absl::CancelledError("The runner stopped."));
  }
}

void FakeRunner::Submit(std::vector<Job> jobs, Priority priority, uint64_t caller) {
  const std::lock_guard lock(mutex_);
  for (Job& job : jobs) waiting_.push_back({std::move(job), priority, caller});
  wake_.notify_all();
}

void FakeRunner::SweepCancelled() {
  std::vector<Job> swept;
  {
    const std::lock_guard lock(mutex_);
    for (Waiting& waiting : std::exchange(waiting_, {})) {
      if (*waiting.job.cancelled) {
        swept.push_back(std::move(waiting.job));
      } else {
        waiting_.push_back(std::move(waiting));
      }
    }
  }
  for (const Job& job : swept) Run(job);
}

void FakeRunner::RunOne(size_t index) {
  const Job job = std::move(waiting_[index].job);
  waiting_.erase(waiting_.begin() + index);
  Run(job);
}

void FakeRunner::RunAll() {
  while (!waiting_.empty()) RunOne();
}

void FakeRunner::Run(const Job& job) {
  if (*job.cancelled) {
    job.done(absl::CancelledError());
    return;
  }
  ++jobs_run_;
  const size_t limit =
      job.search.max_tokens > 0 ? job.search.max_tokens : 2 * job.source.size() + 10;
  JobResult result;
  for (const OutputWord& word : behaviour_(job)) {
    result.tokens.push_back(Vocabulary::Shared().Id(word.text));
    if (job.align) {
      result.alignment.resize(result.tokens.size() * job.source.size());
      result.alignment[(result.tokens.size() - 1) * job.source.size() + word.source + 1] = 1;
    }
    result.cut = result.tokens.size() == limit;
    if (result.cut) break;
  }
  result.log_probability = -0.1F * (result.tokens.size() + (result.cut ? 0 : 1));
  job.done(std::move(result));
}

void FakeRunner::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    {
      const Job job = std::move(waiting_.front().job);
      waiting_.pop_front();
      lock.unlock();
      Run(job);
    }
    lock.lock();
  }
}

}  // namespace tercuman
