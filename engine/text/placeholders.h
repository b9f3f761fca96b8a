#pragma once

#include <string_view>

#include "engine/text/patterns.h"

namespace tercuman::text {

// The placeholder, template tag or other piece of a program's syntax that `text` begins with.
// `before` is the character before it. Time is bounded, since a placeholder's size is.
PatternMatch MatchPlaceholder(std::string_view text, char32_t before);

}  // namespace tercuman::text
