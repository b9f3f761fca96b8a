#include "server/stitching.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <utility>

namespace tercuman::server {
namespace {

void AddWarnings(const std::vector<Warning>& more, std::vector<Warning>& warnings) {
  std::ranges::set_union(more, std::exchange(warnings, {}), std::back_inserter(warnings));
}

// This and the next are for translations and alternatives alike.
void Weigh(const Translation& first, bool with_warnings, auto& second) {
  second.score = std::max(first.score * second.score, std::numeric_limits<float>::min());
  if (with_warnings) AddWarnings(first.warnings, second.warnings);
}

void Append(const auto& part, auto& whole) {
  whole.text += part.text;
  whole.score = std::min(whole.score, part.score);
  AddWarnings(part.warnings, whole.warnings);
}

}  // namespace

void Compose(const Translation& first, bool with_warnings, Translation& second) {
  Weigh(first, with_warnings, second);
  for (Alternative& other : second.alternatives) Weigh(first, with_warnings, other);
  for (const WordAlignment& word : std::exchange(second.alignments, {})) {
    const auto via = std::ranges::upper_bound(first.alignments, word.source_begin, {},
                                              &WordAlignment::target_end);
    if (via == first.alignments.end() || via->target_begin >= word.source_end) continue;
    second.alignments.push_back(
        {via->source_begin, via->source_end, word.target_begin, word.target_end});
  }
}

void ShiftAlignments(size_t source_begin, size_t target_begin, Translation& translation) {
  for (WordAlignment& word : translation.alignments) {
    word = {word.source_begin + source_begin, word.source_end + source_begin,
            word.target_begin + target_begin, word.target_end + target_begin};
  }
}

Translation JoinParts(std::span<const Part> parts, std::span<Translation> translations) {
  Translation whole = std::move(translations.front());
  for (size_t i = 1; i < parts.size(); ++i) {
    Translation& part = translations[i];
    while (whole.alternatives.size() < part.alternatives.size()) {
      whole.alternatives.push_back({whole.text, whole.score, whole.warnings});
    }
    for (size_t rank = 0; rank < whole.alternatives.size(); ++rank) {
      if (rank < part.alternatives.size()) {
        Append(part.alternatives[rank], whole.alternatives[rank]);
      } else {
        Append(part, whole.alternatives[rank]);
      }
    }
    ShiftAlignments(parts[i].source.begin, whole.text.size(), part);
    std::ranges::copy(part.alignments, std::back_inserter(whole.alignments));
    Append(part, whole);
  }
  std::ranges::stable_sort(whole.alternatives, std::greater(), &Alternative::score);
  return whole;
}

}  // namespace tercuman::server
