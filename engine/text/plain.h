#pragma once

#include "engine/text/passage_writer.h"

namespace tercuman::text {

// Reads plain text. Hard-wrapped lines are read as one. Pairs of tags on one line, as interface
// strings have them, are taken as markup.
void ScanPlain(const Region& region, Scan& scan);

}  // namespace tercuman::text
