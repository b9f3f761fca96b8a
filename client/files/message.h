#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/files/languages.h"
#include "client/files/phrase.h"

// The strings of a program's interface, with their placeholders, tags, line ends and plurals.
namespace tercuman::client::files {

// Holds the codes of a file's own syntax while the text around them is treated as one string. Each
// leaves a ticket in the string: a few noncharacters, letters and digits that no escaping touches.
class Shelf {
 public:
  // Two shelves may leave tickets in one string if their letters differ.
  explicit Shelf(char letter) : letter_(letter) {}

  std::string Put(Token code);

  // Nothing if the opens and closes that have no name do not nest in `text`.
  std::optional<std::string> Restore(std::string_view text) const;

 private:
  char letter_;
  std::vector<Token> codes_;
};

bool HasTicket(std::string_view text);

// The token for `code`, which will be filled in as the placeholder `content` would be.
Token PlaceholderFor(std::string code, std::string_view content);

struct Dialect {
  bool printf = false;        // Each "%" begins a directive.
  bool numbered = false;      // "%1" is a placeholder, as in Qt.
  bool accelerators = false;  // "_Open" and "E&xit" mark a key.
  bool icu = false;           // Plural and select arguments have ICU's syntax.
  bool java = false;          // MessageFormat: an apostrophe is doubled, and a single one quotes.
};

// A message's forms, by CLDR category.
using SourceForms = std::map<std::string, std::string, std::less<>>;

class MessageTranslator {
 public:
  MessageTranslator(std::string_view from, std::string_view to);

  const PluralForms& source_forms(bool ordinal = false) const { return source_[ordinal]; }
  const PluralForms& target_forms(bool ordinal = false) const { return target_[ordinal]; }

  // With a `number`, the model sees that in place of the message's count, so that the words around
  // it agree with it.
  std::string Translate(Desk& desk, std::string_view message, Dialect dialect,
                        std::optional<int> number = {}) const;

  // Which of `source`, which is not empty, to translate for a form of the target, and with which
  // number.
  struct Choice {
    std::string category;
    std::optional<int> number;
  };
  Choice Choose(const PluralForm& form, const SourceForms& source, bool ordinal = false) const;

 private:
  PluralForms source_[2];
  PluralForms target_[2];
};

// A message that has no plural or select argument.
std::string TranslateSimple(Desk& desk, std::string_view message, Dialect dialect,
                            std::optional<int> number);

std::string TranslateIcu(Desk& desk, const MessageTranslator& translator, std::string_view message,
                         Dialect dialect, std::optional<int> number);

// Reads the "XXXX" after a "\u" from `rest`, and a second escape if the two are a surrogate pair.
std::optional<std::string> ReadUnicodeEscape(std::string_view& rest);

}  // namespace tercuman::client::files
