#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/text/format.h"
#include "engine/text/offset_map.h"
#include "engine/text/range.h"
#include "engine/text/unicode.h"

namespace tercuman::text {

struct Languages {
  std::string_view source;
  std::string_view target;
};

// What holds text of some format, and has rules of its own for what may be written in it.
enum class Container : char { kNone, kCdata, kYaml, kToml };

// The syntax around a stretch of text, which says how it is read and how its translation is
// escaped.
struct Syntax {
  Format format = Format::kPlain;
  char quote = 0;           // What ends an attribute, link title or scalar: ' ' if it is unquoted.
  bool in_message = false;  // In a branch of an ICU message.
  int depth = 0;            // How many attributes, images and messages it lies in.
  Container container = Container::kNone;

  bool is_scalar() const { return container == Container::kYaml || container == Container::kToml; }
};

// Something that the model does not translate. It is one kObject in its passage's text.
struct Span {
  enum class Kind {
    kLiteral,     // Code, a placeholder, a name.
    kCount,       // A placeholder for a whole number.
    kAmount,      // Of dollars, euros or pounds.
    kAddress,     // Whatever touches its end would become part of it.
    kForeign,     // Characters that the model cannot read or write.
    kDecoration,  // An emoji or a picture, which is no part of a sentence that it begins or ends.
    kControl,     // A template's if, else or end, which no text may cross. It becomes a line end.
    kTerm,        // A glossary term.
  };

  size_t offset = 0;
  Kind kind = Kind::kLiteral;
  bool ordered = false;     // It means something else if it passes another such span: "%s".
  std::string replacement;  // Of a term. For an amount, its sign; for a count, its value if known.
  bool readable = false;    // The model knows all the replacement's characters.

  Range range() const { return {offset, offset + kObjectText.size()}; }
};

// Markup that lies between the characters of a passage.
struct Mark {
  enum class Kind {
    kOpen,
    kClose,
    kPoint,  // A comment, or an empty element.
    kBreak,  // A line break tag in mid-sentence. The space at `offset` stands for it.
    kSpace,  // A no-break space, likewise.
    kWrap,   // The end of a full line in mid-sentence. It is a space, unless it parts a word.
  };

  size_t offset = 0;
  Kind kind = Kind::kPoint;
  Range source;
  Range name;        // In the source. A close pairs with an open of the same name.
  int partner = -1;  // In a sentence, if it has both ends of the pair.

  bool is_space() const { return kind == Kind::kBreak || is_layout(); }

  // A span that lies around it takes it along.
  bool is_layout() const { return kind == Kind::kSpace || kind == Kind::kWrap; }
};

// A run of text without its markup: entities are decoded, invisible characters are gone, accents
// are composed, and white space is one space or one line feed.
struct Passage {
  Syntax syntax;
  std::string text;
  OffsetMap origin;
  std::vector<Span> spans;  // In order.
  std::vector<Mark> marks;  // In order.
};

// Something to translate.
struct Sentence : Passage {
  // What its translation replaces, its marks included. Other sentences may lie inside its marks
  // and spans.
  Range source;

  // For scripts with no space between sentences. Both are about the next sentence of its line.
  size_t spaces_after = 0;
  bool touches_next = false;
};

}  // namespace tercuman::text
