#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/decode_task.h"
#include "engine/text/document.h"
#include "engine/translator.h"

namespace tercuman {

// Builds one text's translation, piece by piece, from its translated sentences and its own bytes.
class Assembler {
 public:
  // All must outlive it. `results` has one element for each sentence, and is read piece by piece.
  Assembler(std::string_view source, const text::Document& document,
            std::span<const SentenceResult> results);

  // How many of the sentences must have their results before the next piece can be made.
  size_t SentencesNeeded() const;

  Translation NextPiece();

  // Whether the last piece has been made.
  bool finished() const { return finished_; }

  Translation TakeWhole();

 private:
  // What the sentences of a piece or of the text add up to.
  struct Tally {
    double log_probability = 0;
    int64_t scored_tokens = 0;
    WarningSet warnings;

    void Add(const SentenceResult& result);
    void WriteTo(Translation& translation) const;
  };

  // The first sentence from index `from` on that begins at `offset` or later.
  size_t FirstAt(size_t offset, size_t from) const;

  // The first sentence after the next piece.
  size_t EndOfPiece() const;

  // The sentences, by index, that decide whether an edit is made.
  text::Range CausesOf(const text::Edit& edit) const;
  bool IsDue(const text::Edit& edit) const;

  std::vector<Alternative> Alternatives() const;

  // Both append to `whole_`. They call each other as deep as sentences lie in one another.
  size_t WriteSentence(size_t index);  // Returns how far in the source it came.
  void WriteSource(text::Range range, size_t first_sentence);

  // Appends source that holds no sentence, with its edits.
  void Copy(text::Range range);

  std::string_view source_;
  const text::Document& document_;
  std::span<const text::Sentence> sentences_;
  std::span<const SentenceResult> results_;

  // Only if there are edits.
  std::vector<size_t> reach_;   // For each sentence, the furthest end of those up to it.
  std::vector<size_t> needed_;  // For each edit, how many sentences decide those up to it.

  size_t next_ = 0;    // Sentence.
  size_t copied_ = 0;  // Bytes of the source.
  bool finished_ = false;
  Translation whole_;
  Tally tally_;
};

}  // namespace tercuman
