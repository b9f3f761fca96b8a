#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "engine/text/passage_writer.h"

namespace tercuman::text {

// Reads plain text. Hard-wrapped lines are read as one. Pairs of tags on one line, as interface
// strings have them, are taken as markup.
void ScanPlain(const Region& region, Scan& scan);

// The tags from `begin` on that make pairs in plain text, in order and with no offset.
// `may_hold` says whether a pair may lie around a range.
std::vector<Mark> FindPairedTags(std::string_view source, size_t begin,
                                 const std::function<bool(Range)>& may_hold);

}  // namespace tercuman::text
