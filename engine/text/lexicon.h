#pragma once

#include <string_view>

namespace tercuman::text {

// What the sentence rules know about a language. Each list is for IsListed: in lower case, and
// without an abbreviation's last full stop.
struct Lexicon {
  std::string_view language;
  std::string_view leading;         // Abbreviations that never end a sentence: "Dr.", "e.g.".
  std::string_view before_number;   // Abbreviations only when a number follows: "No.", "fig.".
  std::string_view trailing;        // Abbreviations that may end one: "etc.", "Inc.".
  std::string_view starters;        // Words that have a capital only at the start of a sentence.
  std::string_view conjunctions;    // Words that begin a clause.
  std::string_view dangling;        // Words that end no sentence: "the", "of".
  std::string_view after_headline;  // Words whose capital begins a sentence even with no stop.
  bool dotted_ordinals = false;     // "3. Oktober".
};

// A language with no lexicon of its own gets the abbreviations that many share.
const Lexicon& LexiconFor(std::string_view language);

// Whether a word in lower case is one of the starters or conjunctions.
bool IsCommonWord(std::string_view word, std::string_view language);

}  // namespace tercuman::text
