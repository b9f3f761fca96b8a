#pragma once

#include "engine/text/passage_writer.h"

namespace tercuman::text {

// Queues the title and the description of the YAML or TOML at `body`, which ends with a line end.
void ScanFrontMatter(Range body, Container container, Scan& scan);

// Reads one of those values.
void ScanScalar(const Region& region, Scan& scan);

}  // namespace tercuman::text
