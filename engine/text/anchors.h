#pragma once

#include <map>
#include <string>

#include "engine/text/markdown_inline.h"

namespace tercuman::text {

// Keeps links to a Markdown document's headings working. A renderer makes a heading's address from
// its words, so a translated one is given the address that it had as an anchor.
class Anchors {
 public:
  // Takes each heading's text in order, and returns it without "{#id}" or "{.class}". The byte at
  // `blank` is white space beside it, on its line or at the end.
  Range Add(Range heading, size_t blank, const LinkLabels& labels, Scan& scan);

 private:
  std::map<std::string, int> repeats_;  // Of each address so far.
};

}  // namespace tercuman::text
