// `tercuman translate`.

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/commands.h"
#include "client/files/pipeline.h"
#include "client/io/line_reader.h"
#include "client/io/output_file.h"
#include "client/io/terminal.h"
#include "client/io/text_list.h"
#include "engine/base/status_macros.h"
#include "tercuman/v1/translation.pb.h"

namespace tercuman::client {
namespace {

// Adds the counts of `part`. The API's integers have 32 bits, so a sum stops at the largest.
void AddCounts(const v1::Usage& part, v1::Usage& total) {
  const auto& fields = *v1::Usage::descriptor();
  const auto& access = *v1::Usage::GetReflection();
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto* field = fields.field(i);
    if (field->cpp_type() != google::protobuf::FieldDescriptor::CPPTYPE_INT32) continue;
    const int64_t sum = int64_t{access.GetInt32(total, field)} + access.GetInt32(part, field);
    access.SetInt32(&total, field, std::min<int64_t>(sum, std::numeric_limits<int32_t>::max()));
  }
}

// For arguments, and for --json and --stream, which show the API's own replies to whole texts.
// Writes the text, the JSON or both as they arrive, and the warnings to standard error. The JSON
// is what the API would give for one call with all the texts.
class Printer : public TranslationSink {
 public:
  // Either file may be null.
  Printer(const TranslateCommand& command, const files::Task& task, const TextSource& source,
          OutputFile* text, OutputFile* json)
      : source_(source),
        text_(text),
        json_(json),
        stream_(command.batches.stream),
        review_below_(command.review_below),
        strict_(command.strict),
        shows_progress_(json == nullptr && task.output != "-"),
        progress_({task}) {}

  absl::Status Add(const Segment& segment, const v1::Translation& translation,
                   bool ends_segment) override {
    files::SayDoubts(source_.Locate(segment.line), files::AnswerOf(translation), review_below_);
    warnings_ += translation.warnings_size();
    if (text_ != nullptr) {
      TERCUMAN_RETURN_IF_ERROR(
          text_->Write(absl::StrCat(translation.text(), ends_segment ? segment.ending : "")));
    }
    if (json_ != nullptr) TERCUMAN_RETURN_IF_ERROR(json_->Write(Json(translation, ends_segment)));
    if (ends_segment) {
      ++segments_;
      progress_.Add(segment.text.size() + segment.ending.size());
    }
    return absl::OkStatus();
  }

  void EndCall(const std::string& model, const std::string& revision,
               const v1::Usage& usage) override {
    auto& summary = *end_.mutable_summary();
    if (!summary.has_usage()) summary.mutable_usage()->set_queue_seconds(usage.queue_seconds());
    if (!model.empty()) {
      summary.set_model(model);
      summary.set_revision(revision);
    }
    AddCounts(usage, *summary.mutable_usage());
    if (shows_progress_) progress_.Show(segments_, "");
  }

  absl::Status Finish() {
    if (json_ != nullptr) TERCUMAN_RETURN_IF_ERROR(FinishJson());
    if (strict_ && warnings_ > 0) return files::StrictFailure(warnings_);
    return text_ != nullptr ? text_->Commit() : absl::OkStatus();
  }

 private:
  static constexpr std::string_view kOpening = R"({"translations":[)";

  absl::Status FinishJson() {
    end_.mutable_summary()->mutable_usage()->set_total_seconds(Seconds());
    if (stream_) return json_->Write(ToJson(end_) + "\n");
    // The summary's fields complete the object that the translations began.
    return json_->Write(absl::StrCat(segments_ == 0 ? kOpening : "", "\n],",
                                     ToJson(end_.summary()).substr(1), "\n"));
  }

  std::string Json(const v1::Translation& translation, bool ends_segment) const {
    if (!stream_) return absl::StrCat(segments_ == 0 ? kOpening : ",", "\n", ToJson(translation));
    v1::TranslateStreamResponse message;
    message.mutable_piece()->set_text_index(segments_);
    *message.mutable_piece()->mutable_translation() = translation;
    message.mutable_piece()->set_ends_text(ends_segment);
    return ToJson(message) + "\n";
  }

  double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  const TextSource& source_;
  OutputFile* const text_;
  OutputFile* const json_;
  const bool stream_;
  const double review_below_;
  const bool strict_;
  const bool shows_progress_;
  files::Progress progress_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int64_t warnings_ = 0;
  int64_t segments_ = 0;
  v1::TranslateStreamResponse end_;
};

// Plain text in which hard-wrapped lines are one text.
class Paragraphs : public TextSource {
 public:
  Paragraphs(std::unique_ptr<files::Input> input, std::string language)
      : input_(std::move(input)), language_(std::move(language)) {}

  absl::StatusOr<std::optional<Segment>> Next() override {
    if (next_ == texts_.size()) {
      TERCUMAN_ASSIGN_OR_RETURN(texts_, input_->NextParagraph(language_));
      next_ = 0;
    }
    if (texts_.empty()) return std::nullopt;
    return std::move(texts_[next_++]);
  }

  bool Ready() override { return next_ < texts_.size() || input_->Ready(); }
  std::string Locate(int64_t line) const override { return input_->Locate(line); }

 private:
  const std::unique_ptr<files::Input> input_;
  const std::string language_;
  std::vector<Segment> texts_;
  size_t next_ = 0;
};

// A text-to-text task has no languages, and takes each line as a prompt.
bool IsLineByLine(const TranslateCommand& command) {
  return command.line_by_line || command.request.to.empty();
}

absl::StatusOr<std::unique_ptr<TextSource>> OpenTexts(const TranslateCommand& command,
                                                      const files::Task& task) {
  if (!command.texts.empty()) {
    return std::make_unique<TextList>(command.texts, "\n",
                                      [](int64_t line) { return absl::StrCat("text ", line); });
  }
  const bool is_plain = task.format->kind == files::FileFormat::Kind::kLines;
  // JSON has an entry for each line, whose alignments count from the line's start.
  if (is_plain && (command.json || IsLineByLine(command))) {
    return LineReader::Open(task.input, command.encoding.empty() ? "UTF-8" : command.encoding);
  }
  TERCUMAN_ASSIGN_OR_RETURN(
      auto input, files::Input::Open(task.input, command.encoding, task.format->declaration));
  if (is_plain) return std::make_unique<Paragraphs>(std::move(input), command.request.from);
  TERCUMAN_ASSIGN_OR_RETURN(std::string whole, input->ReadAll());
  input->DeclareUtf8(whole);
  // Markup cannot be read a line at a time.
  return std::make_unique<TextList>(std::vector{std::move(whole)}, "",
                                    [&task](int64_t) { return NameOfInput(task.input); });
}

absl::StatusOr<Exit> RunTexts(const TranslateCommand& command, RequestOptions request,
                              const files::Task& task) {
  if (request.format.empty()) request.format = task.format->wire;
  TERCUMAN_ASSIGN_OR_RETURN(const auto source, OpenTexts(command, task));
  std::unique_ptr<OutputFile> text_file;
  std::unique_ptr<OutputFile> json_file;
  if (!command.json || task.output != "-") {
    TERCUMAN_ASSIGN_OR_RETURN(text_file, OutputFile::Create(task.output));
  }
  if (command.json) {
    TERCUMAN_ASSIGN_OR_RETURN(json_file, OutputFile::Create("-"));
  }
  TERCUMAN_ASSIGN_OR_RETURN(const Connection server, Connection::Open(command.connection));
  Printer printer(command, task, *source, text_file.get(), json_file.get());
  TERCUMAN_RETURN_IF_ERROR(TranslateAll(server, request, command.batches, *source, printer));
  TERCUMAN_RETURN_IF_ERROR(printer.Finish());
  return Exit::kOk;
}

absl::StatusOr<Exit> RunFiles(const TranslateCommand& command, RequestOptions request,
                              const files::Plan& plan) {
  if (!command.texts.empty() || command.batches.stream || request.alignments ||
      request.alternatives > 0) {
    return absl::InvalidArgumentError(
        "Texts as arguments, --stream, --alignments and --alternatives go only with one file of "
        "plain text, HTML, XML or Markdown.");
  }
  for (const files::Task& task : plan.tasks) {
    if (command.json && task.output == "-") {
      return absl::InvalidArgumentError("With --json, this format needs --output.");
    }
    if (request.to.empty() && !task.format->is_in_api()) {
      return absl::InvalidArgumentError(absl::StrCat(task.input, " needs --to."));
    }
  }
  TERCUMAN_ASSIGN_OR_RETURN(const Connection server, Connection::Open(command.connection));
  const files::PipelineOptions options = {.request = std::move(request),
                                          .batches = command.batches,
                                          .encoding = command.encoding,
                                          .line_by_line = IsLineByLine(command),
                                          .strict = command.strict,
                                          .keeps_warnings = command.json,
                                          .review_below = command.review_below};
  TERCUMAN_ASSIGN_OR_RETURN(const auto outcomes, files::TranslateFiles(server, plan, options));
  if (command.json)
    TERCUMAN_RETURN_IF_ERROR(WriteFile("-", files::SummaryAsJson(plan, outcomes) + "\n"));
  if (!plan.is_folder) TERCUMAN_RETURN_IF_ERROR(outcomes[0].status);
  if (plan.is_folder) Say(files::SummaryOfFolder(plan, outcomes));
  const auto is_ok = [](const files::Outcome& outcome) { return outcome.status.ok(); };
  return std::ranges::all_of(outcomes, is_ok) ? Exit::kOk : Exit::kFailed;
}

}  // namespace

absl::StatusOr<Exit> TranslateCommand::Run() const {
  RequestOptions options = request;
  if (!glossary.empty()) {
    TERCUMAN_ASSIGN_OR_RETURN(options.glossary,
                              ReadGlossary(glossary, glossary_encoding, options.from, options.to));
  }
  // Arguments are read from no file, so no output can replace them.
  TERCUMAN_ASSIGN_OR_RETURN(const files::Plan plan,
                            files::MakePlan({texts.empty() ? input : "", output, options.format,
                                             in_place, overwrite, options.from}));
  const bool shows_replies = !texts.empty() || json || batches.stream;
  if (shows_replies && !plan.is_folder && plan.tasks[0].format->is_in_api()) {
    return RunTexts(*this, std::move(options), plan.tasks[0]);
  }
  return RunFiles(*this, std::move(options), plan);
}

}  // namespace tercuman::client
