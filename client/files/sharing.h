#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/files/phrase.h"
#include "engine/text/range.h"

// Cutting a phrase among the cues or the lines of subtitles. Offsets count in its TextOf.
namespace tercuman::client::files {

std::string TextOf(const Phrase& phrase);

// In columns, of which a Chinese character takes two.
size_t WidthOf(std::string_view text);

// That part of a balanced phrase, without the spaces at its ends. A pair that reaches beyond it is
// closed, or opened again.
Phrase Slice(const Phrase& phrase, text::Range range);

// One range for each weight, as near to those proportions as breaks between words allow, and by
// choice at punctuation. They cover `text`, and none is empty: with too few words, some repeat.
std::vector<text::Range> Share(std::string_view text, const std::vector<size_t>& weights);

}  // namespace tercuman::client::files
