#include "engine/translator.h"

#include <algorithm>
#include <future>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "engine/alphabet.h"
#include "engine/base/status_macros.h"
#include "engine/gate.h"
#include "engine/job_cache.h"
#include "engine/running_call.h"
#include "engine/text/document.h"
#include "engine/text/unicode.h"
#include "engine/whole_text_task.h"

namespace tercuman {
namespace {

constexpr float kMaxLengthPenalty = 10;
constexpr int kMaxTokens = 1 << 20;

template <typename Number>
absl::Status CheckRange(std::string_view name, Number value, Number low, Number high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %v, and must be from %v to %v.", name, value, low, high));
}

absl::Status CheckOptions(const Request& request) {
  const bool is_task = request.direction == kTaskDirection;
  if (!request.model ||
      (is_task ? !request.model->task : request.direction >= request.model->directions.size())) {
    return absl::InvalidArgumentError("The request names no model, or a direction that it lacks.");
  }
  const Decoding& decoding = request.decoding;
  TERCUMAN_RETURN_IF_ERROR(CheckRange("beam_size", decoding.beam_size, 1, kMaxBeamSize));
  TERCUMAN_RETURN_IF_ERROR(CheckRange("max_tokens", decoding.max_tokens, 0, kMaxTokens));
  TERCUMAN_RETURN_IF_ERROR(CheckRange("min_tokens", decoding.min_tokens, 0,
                                      decoding.max_tokens > 0 ? decoding.max_tokens : kMaxTokens));
  TERCUMAN_RETURN_IF_ERROR(CheckRange("length_penalty", decoding.length_penalty,
                                      is_task ? -kMaxLengthPenalty : 0.0F, kMaxLengthPenalty));
  TERCUMAN_RETURN_IF_ERROR(
      CheckRange("repetition_penalty", decoding.repetition_penalty, 0.01F, 100.0F));
  TERCUMAN_RETURN_IF_ERROR(CheckRange("no_repeat_ngram", decoding.no_repeat_ngram, 0, kMaxTokens));
  TERCUMAN_RETURN_IF_ERROR(CheckRange("alternatives", decoding.alternatives, 0, kMaxBeamSize - 1));

  if (TakesWholeTexts(request) &&
      (request.format != Format::kPlain || request.alignments || !request.glossary.empty() ||
       !request.do_not_translate.empty())) {
    return absl::InvalidArgumentError(
        "A text-to-text task or a score takes no format, terms or alignments.");
  }
  if (!request.targets.empty() && request.format != Format::kPlain) {
    return absl::InvalidArgumentError("Only plain text takes target_prefixes.");
  }
  return CheckTargetCount(request);
}

absl::Status CheckUtf8(std::string_view name, size_t index, std::string_view text) {
  const size_t invalid = text::FindInvalidUtf8(text);
  if (invalid == std::string_view::npos) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s[%d] is not UTF-8, at byte %d.", name, index, invalid));
}

absl::Status CheckTerm(std::string_view name, size_t index, std::string_view term) {
  TERCUMAN_RETURN_IF_ERROR(CheckUtf8(name, index, term));
  const bool is_text = !text::HasAny(
      term, [](char32_t c) { return c < ' ' || c == text::kObject || text::IsLineEnd(c); });
  if (is_text && term.size() <= kMaxTermBytes && !text::Trim(term, {0, term.size()}).empty()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("%s[%d] must be a word or phrase of at most %d bytes, on one line and with "
                      "no control character.",
                      name, index, kMaxTermBytes));
}

// A prefix loses the white space around it, which is the source's to give, or the next token's.
absl::Status ReadTargets(Request& request) {
  const LoadedModel& model = *request.model;
  for (size_t i = 0; i < request.targets.size(); ++i) {
    std::string& target = request.targets[i];
    TERCUMAN_RETURN_IF_ERROR(CheckUtf8("target_prefixes", i, target));
    if (request.score_only) continue;
    target = std::string(text::Trim(target, {0, target.size()}).In(target));
    const size_t most = model.architecture.max_positions / 2;
    if (model.tokenizer->Encode(target, Tokenizer::Side::kTarget).size() > most ||
        absl::StrContains(target, text::kObjectText)) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "target_prefixes[%d] must have at most %d tokens, and no U+FFFC.", i, most));
    }
  }
  return absl::OkStatus();
}

// A text that is not split is one sentence, or none if there is nothing to run.
absl::StatusOr<text::Document> ReadWholeText(const Request& request, size_t index) {
  const std::string& source = request.texts[index];
  text::Document document;
  if (source.empty() && !request.score_only) return document;
  const std::string_view target =
      request.targets.empty() ? std::string_view() : request.targets[index];
  TERCUMAN_RETURN_IF_ERROR(WholeTextTask(request, source, target).CheckFits(index));
  document.sentences.emplace_back().source = {0, source.size()};
  return document;
}

absl::StatusOr<text::Terms> ReadTerms(const Request& request, const std::string& language) {
  TERCUMAN_RETURN_IF_ERROR(CheckRange("The number of terms",
                                      request.glossary.size() + request.do_not_translate.size(),
                                      size_t{0}, kMaxTerms));
  const auto trimmed = [](std::string_view term) {
    return std::string(text::Trim(term, {0, term.size()}).In(term));
  };
  text::Terms terms(language);
  for (size_t i = 0; i < request.do_not_translate.size(); ++i) {
    TERCUMAN_RETURN_IF_ERROR(CheckTerm("do_not_translate", i, request.do_not_translate[i]));
    terms.Add({trimmed(request.do_not_translate[i])});
  }
  for (size_t i = 0; i < request.glossary.size(); ++i) {
    const GlossaryEntry& entry = request.glossary[i];
    TERCUMAN_RETURN_IF_ERROR(CheckTerm("The source of glossary", i, entry.source));
    TERCUMAN_RETURN_IF_ERROR(CheckTerm("The target of glossary", i, entry.target));
    terms.Add({trimmed(entry.source), trimmed(entry.target)});
  }
  return terms;
}

class QueuedTranslator final : public Translator {
 public:
  QueuedTranslator(JobRunner& runner, const TranslatorOptions& options)
      : cache_(std::make_shared<JobCache>(runner, options.cache_bytes)),
        gates_{std::make_shared<Gate>("interactive", options.queue_limit[0]),
               std::make_shared<Gate>("bulk", options.queue_limit[1])} {}

  absl::StatusOr<std::shared_ptr<Call>> Submit(Request request, DoneCallback done,
                                               PieceCallback on_piece) override {
    TERCUMAN_RETURN_IF_ERROR(CheckOptions(request));
    if (on_piece && request.decoding.alternatives > 0) {
      return absl::InvalidArgumentError("A stream has no alternatives.");
    }
    const std::shared_ptr<Gate>& gate = gates_[static_cast<int>(request.priority)];

    // Under overload most requests end here, on a guess of one sentence for each text with a
    // letter. An empty queue admits any guess.
    const int64_t guess = std::ranges::count_if(request.texts, text::HasLetter);
    if (guess <= gate->limit()) TERCUMAN_RETURN_IF_ERROR(gate->Check(request.caller, guess));

    TERCUMAN_RETURN_IF_ERROR(ReadTargets(request));
    const Direction& direction = DirectionOf(*request.model, request.direction);
    TERCUMAN_ASSIGN_OR_RETURN(const text::Terms terms,
                              ReadTerms(request, direction.source_language));
    const text::Knows knows = [&, alphabet = alphabets_.For(request.model->tokenizer)](char32_t c) {
      return alphabet->Knows(*request.model->tokenizer, c);
    };
    std::vector<text::Document> documents;
    int64_t sentences = 0;
    for (const std::string& source : request.texts) {
      TERCUMAN_RETURN_IF_ERROR(CheckUtf8("texts", documents.size(), source));
      if (TakesWholeTexts(request)) {
        TERCUMAN_ASSIGN_OR_RETURN(auto whole, ReadWholeText(request, documents.size()));
        sentences += std::ssize(whole.sentences);
        documents.push_back(std::move(whole));
        continue;
      }
      auto document =
          text::ReadDocument(source, {request.format,
                                      {direction.source_language, direction.target_language},
                                      terms,
                                      knows,
                                      static_cast<size_t>(gate->limit() - sentences)});
      if (!document.ok()) {
        return absl::InvalidArgumentError(
            absl::StrFormat("In texts[%d], %s.", documents.size(), document.status().message()));
      }
      documents.push_back(*std::move(document));
      sentences += std::ssize(documents.back().sentences);
      if (sentences > gate->limit()) break;
    }
    TERCUMAN_RETURN_IF_ERROR(gate->Admit(request.caller, sentences));

    auto call = std::make_shared<RunningCall>(
        RunningCall::Setup{std::move(request), std::move(documents), std::move(done),
                           std::move(on_piece), cache_, gate});
    call->Start();
    return call;
  }

  int64_t unfinished_sentences(Priority priority) const override {
    return gates_[static_cast<int>(priority)]->unfinished();
  }

 private:
  const std::shared_ptr<JobCache> cache_;
  const std::shared_ptr<Gate> gates_[kPriorities];
  Alphabets alphabets_;
};

}  // namespace

absl::Status CheckTargetCount(const Request& request) {
  if (request.targets.size() == request.texts.size()) return absl::OkStatus();
  if (request.targets.empty() && !request.score_only) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("There are %d texts and %d target_prefixes. Give one for each text, or none.",
                      request.texts.size(), request.targets.size()));
}

const Direction& DirectionOf(const LoadedModel& model, size_t direction) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a request is checked for it.
  return direction == kTaskDirection ? model.task->direction : model.directions[direction];
}

Decoding TaskDecoding(const LoadedModel& model) {
  const Task task = model.task.value_or(Task());
  const SearchOptions& search = task.search;
  const int forced = static_cast<int>(task.direction.target_prefix.size());
  return {.beam_size = search.beam_size,
          .max_tokens = std::max(search.max_tokens - forced, 1),
          .min_tokens = std::max(search.min_tokens - forced, 0),
          .length_penalty = search.length_penalty,
          .exact = search.exact,
          .repetition_penalty = search.repetition_penalty,
          .no_repeat_ngram = std::min(search.no_repeat_ngram, kMaxTokens)};
}

Usage& Usage::operator+=(const Usage& other) {
  sentences += other.sentences;
  cached_sentences += other.cached_sentences;
  source_tokens += other.source_tokens;
  target_tokens += other.target_tokens;
  queue_wait += other.queue_wait;
  for (size_t kind = 0; kind < kWarningKinds; ++kind) {
    repaired[kind] += other.repaired[kind];
    warned[kind] += other.warned[kind];
  }
  repair_decodes += other.repair_decodes;
  return *this;
}

std::unique_ptr<Translator> Translator::Create(JobRunner& runner,
                                               const TranslatorOptions& options) {
  return std::make_unique<QueuedTranslator>(runner, options);
}

absl::StatusOr<Response> Translator::Translate(Request request) {
  const auto promise = std::make_shared<std::promise<absl::StatusOr<Response>>>();
  auto response = promise->get_future();
  TERCUMAN_RETURN_IF_ERROR(Submit(std::move(request), [promise](absl::StatusOr<Response> result) {
                             promise->set_value(std::move(result));
                           }).status());
  return response.get();
}

}  // namespace tercuman
