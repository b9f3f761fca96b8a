#pragma once

#include <span>

#include "engine/text/tags.h"

namespace tercuman::text {

// Notes in `tag` what its attributes say: whether its element is to be translated, which of them
// are text, and how they must change with its language.
void ApplyAttributes(std::span<const Attribute> attributes, const TagReader& reader, Tag& tag);

}  // namespace tercuman::text
