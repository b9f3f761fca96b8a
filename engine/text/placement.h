#pragma once

#include <vector>

#include "engine/text/draft.h"

namespace tercuman::text {

struct PlacedMark {
  const Mark* mark = nullptr;
  size_t boundary = 0;       // Before this word of the draft.
  bool after_space = false;  // It touches the word after it, not the one before.
};

struct Placement {
  std::vector<PlacedMark> marks;  // In the order in which they are written.
  bool has_empty_pair = false;    // One that had words in the source.
};

// Puts each of the sentence's marks on the words of `draft` that translate the words it was on.
// Pairs nest as they did, and tags with no partner in the sentence keep their order. The ends
// of wrapped lines part the draft in the proportions in which they parted the sentence. Only a
// no-break space can be left out, when there is no space for it to replace.
Placement PlaceMarks(const Sentence& sentence, const Draft& draft);

}  // namespace tercuman::text
