#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/text/passage_writer.h"
#include "engine/text/range.h"

namespace tercuman::text {

// A tag of HTML or XML.
struct Tag {
  enum class Kind {
    kStart,
    kEnd,
    kEmpty,  // "<br>", "<x/>".
    kOther,  // A comment, a declaration, a processing instruction or a CDATA section.
  };
  struct Label {
    Range value;
    char quote = ' ';
  };

  Kind kind = Kind::kOther;
  Range range;
  Range name;
  bool opaque = false;                     // Its element is code, or asks not to be translated.
  bool block = false;                      // HTML knows it as one that no sentence crosses.
  bool phrasing = false;                   // HTML knows it as part of a sentence.
  Span::Kind span = Span::Kind::kLiteral;  // What its element is in a sentence, if it is opaque.
  std::vector<Label> labels;               // Its attributes that are text, or a CDATA section's.
  Format section = Format::kPlain;         // Of that section's text.

  bool refuses = false;       // It asks not to be translated, so it is opaque.
  bool insists = false;       // It asks to be, whatever lies around it.
  bool is_root = false;       // Of a whole document.
  bool has_language = false;  // It is no root, and names one.
  bool foreign = false;       // That is not the source's, so it is opaque.
  std::vector<Edit> edits;    // To its `lang` and `dir`. They have no cause yet.
};

struct Attribute {
  std::string name;  // In lower case.
  Range value;
  char quote = ' ';
};

// Reads the tags of one text from left to right, in time that is linear over all calls.
class TagReader {
 public:
  // Either language may be empty, for one that is not known.
  TagReader(std::string_view source, Format format, Languages languages = {})
      : source_(source), format_(format), languages_(languages) {}

  // The tag that begins at `offset`. Nothing if the "<" there is text.
  std::optional<Tag> At(size_t offset);

  // Where the end tag of `tag`'s element begins, or the end of the text.
  size_t FindEndTag(const Tag& tag) const;

  // Whether "<" is only text up to the element's end tag, as in a script.
  bool HoldsRawText(const Tag& tag) const;

  // Whether the element of `inner` is translated, though it lies in the opaque one of `outer`.
  bool Resumes(const Tag& outer, const Tag& inner) const;

  bool IsNamed(const Tag& tag, std::string_view list) const;

  std::string_view source() const { return source_; }
  Format format() const { return format_; }
  Languages languages() const { return languages_; }

 private:
  std::optional<Tag> ReadOther(size_t offset);
  bool ReadAttributes(size_t& at, Tag& tag, std::vector<Attribute>& attributes) const;

  std::string_view source_;
  Format format_;
  Languages languages_;
  bool in_prolog_ = false;  // A document has been declared, and has no element yet.
  size_t text_until_ = 0;   // An attempt failed here, and what it passed over is text.
};

// Queues the text that lies inside a tag, and its edits. Its element ends at `end`.
void QueueInside(const Tag& tag, size_t end, const TagReader& reader, PassageWriter& writer);

// Writes a tag that is not opaque. A block tag ends the sentence.
void WriteTag(const Tag& tag, const TagReader& reader, PassageWriter& writer);

}  // namespace tercuman::text
