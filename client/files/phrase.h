#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/files/format.h"

// Text with codes in it, whatever the file's own syntax for them.
namespace tercuman::client::files {

struct Token {
  enum class Kind {
    kText,
    kOpen,         // With its kClose, it goes around the matching words.
    kClose,        //
    kPoint,        // It keeps its order among the tags.
    kPlaceholder,  // It stands for a word.
    kLineBreak,    // A sentence may go on after it.
    kBoundary,     // No sentence crosses it.
  };

  Kind kind = Kind::kText;
  std::string text;
  std::string name;      // A kClose pairs with a kOpen of the same name.
  bool counts = false;   // A placeholder for a whole number.
  bool ordered = false;  // A placeholder that is filled in by position, as "%s" is.
  bool bare = false;     // A placeholder whose spelling does not tell what it holds.

  bool operator==(const Token&) const = default;
};

using Phrase = std::vector<Token>;

// Joins it to a text that ends the phrase.
void AppendText(Phrase& phrase, std::string_view text);

// Makes the pairs nest. A tag that has no partner, or crosses another pair, becomes a point.
void Balance(Phrase& phrase);

std::string Join(const Phrase& phrase);

struct PhraseAnswer : Answer {
  Phrase phrase;
};

// Asks for the translation of a balanced phrase. The result is balanced, and has each code once.
// If the server's does not, the result is the source, with a warning.
PhraseAnswer AskPhrase(Desk& desk, const Phrase& source);

}  // namespace tercuman::client::files
