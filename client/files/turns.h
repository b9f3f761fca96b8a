#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/files/cues.h"
#include "client/files/phrase.h"
#include "engine/text/range.h"

// The text of subtitles as speech: who speaks, and where sentences run from cue to cue.
namespace tercuman::client::files {

// What one speaker says in one cue.
struct Turn {
  std::string prefix;  // Tags and signs around all of it, which the model does not see.
  std::string suffix;
  std::string style;  // The tags of `prefix`.
  bool has_dash = false;
  Phrase phrase;
  std::vector<text::Range> sentences;  // Or their parts. They cover the phrase's text.
  bool continues = false;              // Its first sentence began in the turn before.
  size_t lines = 1;
  size_t width = 0;  // Of its widest line.
};

struct Caption {
  Cue cue;
  std::vector<Turn> turns;
};

std::vector<Turn> ReadTurns(const Cue& cue, bool is_vtt, std::string_view language);

// Whether a sentence runs from the last turn of `first` into the first of `second`.
bool RunsOn(const Caption& first, const Caption& second, std::string_view language);

// Moves the dots by which a cue says that its sentence goes on into the suffix.
void DropEllipsis(Turn& turn);

// "<i>One line</i>" and "<i>and the next</i>" become one pair.
void AppendLine(Phrase& phrase, const Phrase& line);

}  // namespace tercuman::client::files
