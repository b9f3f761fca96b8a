#pragma once

#include <span>

#include "engine/translator.h"
#include "server/itinerary.h"

// One translation out of several: of the two steps of a pivot, or of the parts of a text.
namespace tercuman::server {

// Makes `second`, which is all or part of a translation of `first`, one of `first`'s source.
void Compose(const Translation& first, bool with_warnings, Translation& second);

// Makes the alignments of a part count from the start of its text and of that text's translation.
void ShiftAlignments(size_t source_begin, size_t target_begin, Translation& translation);

// `translations`, which are moved from, has one for each part. The score is the lowest of theirs.
// The n-th alternative has each part's n-th, or its best if it has too few.
Translation JoinParts(std::span<const Part> parts, std::span<Translation> translations);

}  // namespace tercuman::server
