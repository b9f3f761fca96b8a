#include "client/files/pipeline.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/files/languages.h"
#include "client/io/output_file.h"
#include "client/io/terminal.h"
#include "client/rpc/retry.h"
#include "engine/base/status_macros.h"
#include "tercuman/v1/translation.pb.h"

namespace tercuman::client::files {
namespace {

// Reading pauses when this much that needs no translation waits behind something that does.
constexpr size_t kBacklogBytes = 1 << 20;
constexpr size_t kBufferBytes = 64 << 10;

// For a unit's first run.
class Collector : public Desk {
 public:
  Answer Ask(std::string text) override { return {texts.emplace_back(std::move(text))}; }
  void Accept(const Answer&) override {}

  std::vector<std::string> texts;
};

// For its second.
class Replayer : public Desk {
 public:
  explicit Replayer(std::vector<Answer>& answers) : answers_(answers) {}

  Answer Ask(std::string) override { return std::move(answers_.at(next_++)); }

  void Accept(const Answer& answer) override {
    doubts.score = std::min(doubts.score, answer.score);
    for (const std::string& warning : answer.warnings) {
      if (std::ranges::count(doubts.warnings, warning) == 0) doubts.warnings.push_back(warning);
    }
  }

  Answer doubts;

 private:
  std::vector<Answer>& answers_;
  size_t next_ = 0;
};

struct File {
  Outcome outcome;
  Job job;
  std::unique_ptr<Reader> reader;

  Units units;  // Read, and queued up to `next_unit`.
  size_t next_unit = 0;
  double bytes_per_unit = 0;
  bool has_more = true;

  bool language_is_settled = false;
  std::string sample;
  size_t sampled_texts = 0;

  bool has_entries = false;
  std::unique_ptr<OutputFile> output;
  std::string buffer;
};

// A unit on its way. The first and the last of a file are empty, and open and close its output.
struct Waiting {
  enum class Role { kOpens, kUnit, kCloses };

  Role role = Role::kUnit;
  Unit unit;
  size_t asked = 0;
  std::vector<Answer> answers;
  double input_bytes = 0;

  size_t weight() const { return sizeof(Waiting) + unit.copy.size(); }
};

class Pipeline : public TextSource, public TranslationSink {
 public:
  Pipeline(const Connection& server, const Plan& plan, const PipelineOptions& options)
      : server_(server),
        plan_(plan),
        options_(options),
        progress_(plan.tasks),
        retrier_(options.batches.patience_seconds) {}

  std::vector<Outcome> TakeOutcomes() { return std::move(outcomes_); }

  absl::StatusOr<std::optional<Segment>> Next() override {
    while (!HasSegment() && !HasEnded()) Step();
    TERCUMAN_RETURN_IF_ERROR(server_failure_);
    if (segments_.empty()) return std::nullopt;
    Segment segment = std::move(segments_.front());
    segments_.pop_front();
    return segment;
  }

  bool Ready() override {
    while (!HasSegment() && !HasEnded()) {
      if (WouldWait() || (backlog_ > kBacklogBytes && segments_.empty())) return false;
      Step();
    }
    return true;
  }

  // Asked about the first text that has no translation, and that is the first unit's.
  std::string Locate(int64_t) const override { return PlaceOf(queue_.front().unit); }

  absl::Status Add(const Segment&, const v1::Translation& translation, bool) override {
    queue_.front().answers.push_back(AnswerOf(translation));
    ++answered_;
    Drain();
    return absl::OkStatus();
  }

  void EndCall(const std::string&, const std::string&, const v1::Usage&) override {
    if (files_.empty()) return;
    Flush(files_.front());
    const Task& task = files_.front().outcome.task;
    if (task.output != "-") progress_.Show(answered_, plan_.is_folder ? task.input : "");
  }

 private:
  bool HasSegment() const {
    return segments_.size() > (reading_ != nullptr ? reading_->sampled_texts : 0);
  }

  // Only lines are typed, or trickle in from a log.
  bool WouldWait() const {
    const File* file = reading_;
    return file != nullptr && file->outcome.task.format->kind == FileFormat::Kind::kLines &&
           file->outcome.status.ok() && file->has_more && file->next_unit == file->units.size() &&
           !file->job.input->Ready();
  }

  bool HasEnded() const {
    return !server_failure_.ok() || (reading_ == nullptr && next_task_ == plan_.tasks.size());
  }

  // Reading.

  void Step() {
    if (reading_ == nullptr) {
      reading_ = &files_.emplace_back(Outcome{plan_.tasks[next_task_++]});
      reading_->outcome.status = Open(*reading_);
      Queue({Waiting::Role::kOpens});
      return;
    }
    File& file = *reading_;
    if (file.outcome.status.ok() && file.next_unit < file.units.size()) {
      Collect(std::move(file.units[file.next_unit++]), file);
    } else if (file.outcome.status.ok() && file.has_more) {
      const size_t before = file.job.input->bytes_read();
      file.units.clear();
      file.next_unit = 0;
      const absl::StatusOr<bool> has_more = file.reader->Read(file.units);
      file.outcome.status = has_more.status();
      file.has_more = has_more.value_or(false);
      const double bytes = file.job.input->bytes_read() - before;
      if (file.units.empty()) progress_.Add(bytes);
      file.bytes_per_unit = bytes / std::max<size_t>(1, file.units.size());
    } else {
      SettleLanguage(file);
      reading_ = nullptr;
      Queue({Waiting::Role::kCloses});
    }
  }

  absl::Status Open(File& file) {
    const Task& task = file.outcome.task;
    Job& job = file.job;
    const std::string_view declaration = task.format->declaration;
    TERCUMAN_ASSIGN_OR_RETURN(job.input, Input::Open(task.input, options_.encoding, declaration));
    if (task.merges) {
      TERCUMAN_ASSIGN_OR_RETURN(job.existing, Input::Open(task.output, "", declaration));
      TERCUMAN_RETURN_IF_ERROR(job.lock.Load(task.output));
    }
    job.in_place = task.input == task.output && task.input != "-";
    job.line_by_line = options_.line_by_line;
    job.to = options_.request.to;
    if (!absl::EqualsIgnoreCase(options_.request.from, "auto")) job.from = options_.request.from;
    file.language_is_settled = task.format->kind == FileFormat::Kind::kLines || job.to.empty();
    job.detect_language = [this, &file](std::string sample) {
      file.sample = std::move(sample);
      SettleLanguage(file);
    };
    file.reader = task.format->read(job);
    return absl::OkStatus();
  }

  void Collect(Unit unit, File& file) {
    if (!file.job.from.empty()) SettleLanguage(file);  // It has begun to name its own.
    Collector collector;
    if (unit.write) unit.write(collector);
    file.has_entries |= unit.line > 0;
    for (std::string& text : collector.texts) {
      if (!file.language_is_settled && file.job.from.empty()) {
        absl::StrAppend(&file.sample, text, "\n");
        ++file.sampled_texts;
      }
      segments_.push_back({.text = std::move(text),
                           .line = ++asked_,
                           .format = std::string(file.outcome.task.format->wire),
                           .from = file.job.from});
    }
    Queue({.unit = std::move(unit),
           .asked = collector.texts.size(),
           .input_bytes = file.bytes_per_unit});
    if (file.sample.size() >= kSampleBytes || backlog_ > kBacklogBytes) SettleLanguage(file);
  }

  // A button's label is too short to tell its language by, so a file has one for all its texts.
  void SettleLanguage(File& file) {
    const size_t texts = std::exchange(file.sampled_texts, 0);
    if (file.sample.empty() || std::exchange(file.language_is_settled, true)) return;
    absl::StatusOr<std::string> language;
    const absl::Status status = retrier_.Run([&](bool&) {
      language = Detect(file);
      return language.status();
    });
    if (status.ok()) {
      if (file.job.from.empty()) file.job.from = *language;
      for (size_t i = segments_.size() - texts; i < segments_.size(); ++i)
        segments_[i].from = *language;
    } else if (!absl::IsNotFound(status)) {
      server_failure_ = server_.Explain(status);
    } else if (file.outcome.task.format->kind == FileFormat::Kind::kCatalogue) {
      // Any other file comes back with warnings. In this one, the source would pass for translated.
      file.outcome.status.Update(file.job.input->Error(1, status.message()));
    }
  }

  // NotFound if the server does not translate the language.
  absl::StatusOr<std::string> Detect(const File& file) const {
    RequestOptions options = {.to = options_.request.to,
                              .model = options_.request.model,
                              .format = std::string(file.outcome.task.format->wire)};
    v1::DetectLanguageRequest request;
    request.add_texts(file.sample);
    request.set_format(MakeRequest(options).format());
    TERCUMAN_ASSIGN_OR_RETURN(const auto response, server_.DetectLanguage(request));
    if (response.detections().empty()) return "";
    options.from = response.detections(0).language();
    if (!IsOtherLanguage(options.from, options.to)) return options.from;
    v1::TranslateRequest probe = MakeRequest(options);
    probe.add_texts("");
    TERCUMAN_RETURN_IF_ERROR(server_.Translate(probe).status());
    return options.from;
  }

  void Queue(Waiting waiting) {
    backlog_ += waiting.weight();
    queue_.push_back(std::move(waiting));
    Drain();
  }

  // Writing.

  std::string PlaceOf(const Unit& unit) const {
    return WithKey(files_.front().job.input->Locate(unit.line), unit.key);
  }

  void Drain() {
    for (; !queue_.empty() && queue_.front().answers.size() == queue_.front().asked;
         queue_.pop_front()) {
      Waiting& waiting = queue_.front();
      File& file = files_.front();
      backlog_ -= waiting.weight();
      progress_.Add(waiting.input_bytes);
      if (waiting.role == Waiting::Role::kUnit) {
        Write(waiting, file);
      } else if (waiting.role == Waiting::Role::kCloses) {
        Close(file);
      } else if (file.job.input != nullptr) {
        file.outcome.status.Update(OpenOutput(file));
      }
    }
  }

  absl::Status OpenOutput(File& file) const {
    const std::string& path = file.outcome.task.output;
    std::error_code reported_below;
    if (plan_.is_folder) {
      std::filesystem::create_directories(std::filesystem::path(path).parent_path(),
                                          reported_below);
    }
    TERCUMAN_ASSIGN_OR_RETURN(file.output, OutputFile::Create(path));
    return absl::OkStatus();
  }

  void Write(Waiting& waiting, File& file) {
    const Unit& unit = waiting.unit;
    Outcome& outcome = file.outcome;
    file.buffer += unit.copy;
    if (unit.write) {
      Replayer replayer(waiting.answers);
      file.buffer += unit.write(replayer);
      const Answer& doubts = replayer.doubts;
      if (!doubts.warnings.empty() || doubts.score < options_.review_below) {
        SayDoubts(PlaceOf(unit), doubts, options_.review_below);
      }
      outcome.translated += waiting.asked > 0;
      outcome.warning_count += doubts.warnings.size();
      for (const std::string& name : doubts.warnings) {
        if (options_.keeps_warnings) outcome.warnings.push_back({unit.line, unit.key, name});
      }
    }
    if (file.buffer.size() >= kBufferBytes) Flush(file);
  }

  static void Flush(File& file) {
    if (file.output != nullptr) file.outcome.status.Update(file.output->Write(file.buffer));
    file.buffer.clear();
  }

  // The lock goes last: if it is not written, new translations only pass for a person's.
  absl::Status Commit(File& file) const {
    Outcome& outcome = file.outcome;
    if (!options_.strict || outcome.warning_count == 0) {
      TERCUMAN_RETURN_IF_ERROR(file.output->Commit());
      outcome.written = true;
    }
    file.output.reset();
    if (!file.job.in_place) {
      TERCUMAN_RETURN_IF_ERROR(file.job.lock.Save(outcome.task.output, outcome.written));
    }
    if (outcome.written) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(
        NameOfInput(outcome.task.input), ": ", StrictFailure(outcome.warning_count).message()));
  }

  void Close(File& file) {
    Outcome& outcome = file.outcome;
    Flush(file);
    // Android's colours and sizes lie beside its strings, and need no file in each language.
    const bool is_needless = plan_.is_folder && !file.has_entries &&
                             outcome.task.format->kind == FileFormat::Kind::kCatalogue;
    if (outcome.status.ok() && !is_needless) outcome.status = Commit(file);
    if (plan_.is_folder && !outcome.status.ok()) Say(outcome.status.message());
    outcomes_.push_back(std::move(outcome));
    files_.pop_front();
  }

  const Connection& server_;
  const Plan& plan_;
  const PipelineOptions& options_;
  Progress progress_;
  Retrier retrier_;
  absl::Status server_failure_;

  size_t next_task_ = 0;
  std::deque<File> files_;  // From the one being written to the one being read.
  File* reading_ = nullptr;
  std::deque<Segment> segments_;  // Not yet sent.
  std::deque<Waiting> queue_;     // The first waits for an answer.
  size_t backlog_ = 0;
  int64_t asked_ = 0;
  int64_t answered_ = 0;
  std::vector<Outcome> outcomes_;
};

}  // namespace

Answer AnswerOf(const v1::Translation& translation) {
  Answer answer = {translation.text(), {}, translation.score()};
  const auto part = std::ranges::find_if(translation.parts(), &v1::LanguagePart::unserved);
  const std::string& language =
      part == translation.parts().end() ? translation.detected_source_language() : part->language();
  for (const int warning : translation.warnings()) {
    const bool unserved = warning == v1::WARNING_UNSERVED_LANGUAGE && !language.empty();
    answer.warnings.push_back(
        absl::StrCat(WarningName(warning), unserved ? absl::StrCat(" (", language, ")") : ""));
  }
  return answer;
}

absl::StatusOr<std::vector<Outcome>> TranslateFiles(const Connection& server, const Plan& plan,
                                                    const PipelineOptions& options) {
  Pipeline pipeline(server, plan, options);
  TERCUMAN_RETURN_IF_ERROR(
      TranslateAll(server, options.request, options.batches, pipeline, pipeline));
  return pipeline.TakeOutcomes();
}

}  // namespace tercuman::client::files
