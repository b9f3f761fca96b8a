#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/text/passage.h"

namespace tercuman::text {

// How a sentence, and the parts of it that must survive, are shown to the model.
struct Disguise {
  bool names = false;  // Made-up names stand in, not "X1", numbers and terms.
  // In quotation marks or brackets. A model then keeps closer to the words, as for a citation.
  bool framed = false;
  std::vector<size_t> held_numbers;  // The words, by index, that are numbers to stand in for too.
};

struct PromptWord {
  enum class Role {
    kPlain,
    kStandIn,  // For a span.
    kNumber,   // A stand-in for a number.
    kTerm,     // A glossary term, shown in the target language.
  };

  Range source;  // In the sentence's text.
  Range shown;   // In the prompt's.
  Role role = Role::kPlain;
  const Span* span = nullptr;
  bool shouted = false;  // It is in capitals, and is shown in lower case.
};

// What the model is given for a sentence, or for part of one.
struct Prompt {
  std::string text;
  std::vector<PromptWord> words;
  bool all_shouted = false;
  std::string_view
      frame;  // The two characters around the text that are not the sentence's, if any.

  std::string_view Shown(const PromptWord& word) const { return word.shown.In(text); }
};

// No stand-in occurs in the text itself. The prompt points into `sentence`.
Prompt MakePrompt(const Sentence& sentence, Range range, Languages languages,
                  const Disguise& disguise);

}  // namespace tercuman::text
