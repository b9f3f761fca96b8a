#pragma once

#include <map>
#include <string>
#include <string_view>

#include "engine/text/passage.h"

namespace tercuman::text {

// Writes a translation so that the syntax around its sentence reads it as text and nothing else.
class Escaper {
 public:
  // What lies on either side of some text.
  struct Neighbours {
    bool at_start = false;     // It begins the sentence.
    bool before_link = false;  // A "[" follows it.
  };

  Escaper(const Sentence& sentence, std::string_view source);

  // `part` of `text`, which has no mark or span in it.
  std::string Escape(std::string_view text, Range part, Neighbours neighbours) const;

 private:
  bool NeedsBackslash(std::string_view text, size_t at, Neighbours neighbours) const;
  std::string_view EntityFor(char32_t c) const;
  std::string_view EscapeInScalar(char32_t c) const;

  Syntax syntax_;
  bool begins_line_ = false;
  std::map<char32_t, std::string_view> spellings_;  // As the source wrote them: "&eacute;".
};

}  // namespace tercuman::text
