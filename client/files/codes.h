#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/files/phrase.h"

// Finds what is not text in the strings of a program's interface: placeholders, tags and layout.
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

// The phrase is balanced.
Phrase ParseMessage(std::string_view message, Dialect dialect);

}  // namespace tercuman::client::files
