#pragma once

#include <string_view>

#include "engine/text/placement.h"
#include "engine/text/render.h"

// Markdown's emphasis and strikethrough, whose marks count only beside the right characters.
namespace tercuman::text {

inline constexpr std::string_view kDelimiters = "*_~";

struct Flanking {
  bool can_open = false;
  bool can_close = false;
};

// CommonMark's rule for a run of `delimiter`. The ends of a line are spaces.
Flanking FlankingOf(char delimiter, char32_t before, char32_t after);

// Moves marks inward past punctuation that would make them text: `a**: b**` becomes `a: **b**`.
void ShiftEmphasis(std::string_view source, const Draft& draft, Placement& placement);

// Rewrites the marks that would still be text. A pair is written with "*" for "_", or else as
// HTML. A mark whose partner is in another sentence gets a space on its outer side.
void RespellEmphasis(const Sentence& sentence, std::string_view source, Rendering& rendering);

}  // namespace tercuman::text
