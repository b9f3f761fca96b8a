#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/text/draft.h"
#include "engine/text/warning.h"

namespace tercuman::text {

// Some text, then some bytes of the source, in which other sentences may lie.
struct Fragment {
  std::string text;
  Range copied;
  Range aligned_to;  // If not empty, the fragment is one word, and translates this of the source.
};

// A translated sentence in the source's format.
struct Rendering {
  std::vector<Fragment> fragments;
  size_t source_end = 0;  // It replaces the source from its sentence's beginning to here.
  WarningSet warnings;
  bool changed = false;  // It is not the sentence's own bytes.
};

// A draft that says what the sentence says keeps the sentence's bytes. With `align`, each word is
// a fragment of its own.
Rendering Render(const Sentence& sentence, std::string_view source, const Draft& draft, bool align);

}  // namespace tercuman::text
