#pragma once

#include "engine/text/passage_writer.h"

namespace tercuman::text {

// Finds the passages of a region of HTML or XML. It takes any text, well formed or not.
// In Markdown, what follows a blank line is no longer HTML.
void ScanMarkup(const Region& region, Scan& scan, bool in_markdown = false);

}  // namespace tercuman::text
