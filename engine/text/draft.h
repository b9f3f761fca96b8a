#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/text/passage.h"

namespace tercuman::text {

// The share of a translated word's attention that goes to one word of its sentence's text.
struct Link {
  Range source;
  float share = 0;
};

// A word or mark of a translation, in the sense of SplitWords.
struct Word {
  std::string space;  // Before it.
  std::string text;   // kObjectText if it is a span that is copied from the source.
  std::vector<Link> links;
  bool fixed = false;  // It is a span or part of one, and has the one link.

  float ShareIn(Range source) const;
  bool is_object() const { return text == kObjectText; }

  // A space must part it from another such word.
  bool is_spaced() const { return is_object() || IsWordChar(CharAt(text, 0)); }
};

// A translation of a sentence or of part of one, without markup.
using Draft = std::vector<Word>;

// A word belongs to a source range if more than this share of its attention goes there.
inline constexpr float kBelongs = 0.4F;

// The span that `word` is a copy of, or null.
const Span* SpanOf(const Sentence& sentence, const Word& word);

// The word or words that `range` of the sentence's text must become: a span, or else itself.
Draft FixedWords(const Sentence& sentence, Range range);

// `range` of the sentence's text as its own translation.
Draft CopyWords(const Sentence& sentence, Range range);

// The index, from 0 to the draft's size, before which something from `gap` of the source belongs.
size_t BoundaryFor(const Draft& draft, Range gap);

// The run of words that best translates `source`. It may be empty, and holds no fixed word.
Range FreeRunFor(const Draft& draft, Range source);

// Puts `words` in place of the draft's `run`, with a space on each side that needs one.
void ReplaceWords(Draft& draft, Range run, Draft words);

std::string JoinWords(const Draft& draft);

}  // namespace tercuman::text
