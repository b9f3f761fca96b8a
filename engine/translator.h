#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/batching/job.h"
#include "engine/loaded_model.h"
#include "engine/text/format.h"
#include "engine/text/warning.h"

namespace tercuman {

inline constexpr size_t kMaxTerms =
    10000;  // In a request's glossary and do_not_translate together.
inline constexpr size_t kMaxTermBytes = 256;

// With `max_tokens` or `min_tokens`, each sentence is decoded once, and its faults get warnings.
struct Decoding {
  int beam_size = 4;
  int max_tokens = 0;  // For each sentence. 0 follows the source's length.
  int min_tokens = 0;  // For each sentence.
  float length_penalty = 1;
  bool exact = false;  // See SearchOptions, as for the next two.
  float repetition_penalty = 1;
  int no_repeat_ngram = 0;
  int alternatives = 0;  // At most. The beam grows to hold them, and is not pruned.
};

// As Request::direction, runs the model's text-to-text task: on each text whole, with nothing
// protected, checked or repaired.
inline constexpr size_t kTaskDirection = -1;

const Direction& DirectionOf(const LoadedModel& model, size_t direction);

// The model's own settings for its task, which it must have.
Decoding TaskDecoding(const LoadedModel& model);

struct GlossaryEntry {
  std::string source;
  std::string target;
};

struct Request {
  std::shared_ptr<const LoadedModel> model;
  size_t direction = 0;  // Into model->directions.
  std::vector<std::string> texts;
  Decoding decoding;
  Priority priority = Priority::kInteractive;
  uint64_t caller = 0;      // Callers within a priority share the workers fairly.
  std::string cache_scope;  // Requests share cached and running sentences only within a scope.
  Format format = Format::kPlain;

  // Terms match whole words: one in lower case in any case, any other as written or in capitals.
  std::vector<GlossaryEntry> glossary;
  std::vector<std::string> do_not_translate;

  bool alignments = false;

  // None, or one for each plain text: how the translation of its first sentence must begin. That
  // sentence is decoded once, and its faults get warnings.
  std::vector<std::string> targets;

  // Each target is all of its text's translation, and is only scored. Both are taken whole.
  bool score_only = false;
};

// INVALID_ARGUMENT unless the request has as many targets as it should. Submit checks this too.
absl::Status CheckTargetCount(const Request& request);

// A word of a translation, and the word of its text that it most attended to. Both are ranges of
// bytes. A piece's are counted from the start of its text's whole translation.
struct WordAlignment {
  size_t source_begin = 0;
  size_t source_end = 0;
  size_t target_begin = 0;
  size_t target_end = 0;
};

// A text with each sentence's second-best translation, or third-best, and so on.
struct Alternative {
  std::string text;
  float score = 1;
  std::vector<Warning> warnings;
};

struct Translation {
  std::string text;

  // In (0, 1]: the geometric mean of its tokens' probabilities, halved for each warning but kCut.
  float score = 1;

  std::vector<Warning> warnings;          // Each once, in the enum's order.
  std::vector<WordAlignment> alignments;  // If asked for, in the translation's order.

  // All different, by falling score. Pieces have none.
  std::vector<Alternative> alternatives;

  // What the score is made from. The tokens include each sentence's end token.
  double log_probability = 0;
  int64_t scored_tokens = 0;
};

struct Usage {
  int64_t sentences = 0;
  int64_t cached_sentences = 0;  // Answered by the cache, or by a duplicate in flight.

  // Of the decodes that were used, cached or not, without language prefixes and end tokens.
  int64_t source_tokens = 0;
  int64_t target_tokens = 0;

  std::chrono::nanoseconds queue_wait{0};  // Until a worker took the first sentence.

  // Sentences, by Warning: those in which that fault was mended, and those that have the warning.
  std::array<int64_t, kWarningKinds> repaired = {};
  std::array<int64_t, kWarningKinds> warned = {};
  int64_t repair_decodes = 0;

  Usage& operator+=(const Usage& other);
};

struct Response {
  std::vector<Translation> translations;  // In the order of the texts.
  Usage usage;
};

// One sentence of a text with the gaps that belong to it. A text's pieces, joined, are its
// translation. Each text has at least one.
struct Piece {
  size_t text_index = 0;
  Translation translation;
  bool ends_text = false;
};

struct TranslatorOptions {
  // The most sentences that may be unfinished at once, by Priority.
  int queue_limit[kPriorities] = {2048, 32768};
  size_t cache_bytes = size_t{32} << 20;  // 0 turns off the cache and the merging of duplicates.
};

// A request in flight. Dropping the handle does not cancel it.
class Call {
 public:
  virtual ~Call() = default;

  // Thread-safe, and harmless once the call has ended. `done` runs with CANCELLED, perhaps before
  // this returns.
  virtual void Cancel() = 0;
};

// Text in, text out. Thread-safe. It must outlive its calls, and its runner must outlive it.
class Translator {
 public:
  using DoneCallback = std::function<void(absl::StatusOr<Response>)>;
  using PieceCallback = std::function<void(Piece)>;

  static std::unique_ptr<Translator> Create(JobRunner& runner, const TranslatorOptions& options);

  virtual ~Translator() = default;

  // After OK, `done` runs exactly once: on a worker, or before this returns if no work was needed.
  // After an error it never runs. `on_piece`, if set, gets the pieces in order, one at a time,
  // before `done`. Neither may block.
  //
  // UNAVAILABLE: the priority's queue is full for now. RESOURCE_EXHAUSTED: the request can never
  // fit it. INVALID_ARGUMENT: a text is not UTF-8 or nests too deep, a term is empty or too
  // long, or an option is out of range.
  virtual absl::StatusOr<std::shared_ptr<Call>> Submit(Request request, DoneCallback done,
                                                       PieceCallback on_piece = nullptr) = 0;

  // What counts against TranslatorOptions::queue_limit now.
  virtual int64_t unfinished_sentences(Priority priority) const = 0;

  // Submits and waits.
  absl::StatusOr<Response> Translate(Request request);
};

}  // namespace tercuman
