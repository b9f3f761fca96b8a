#pragma once

#include "engine/text/prompt.h"
#include "engine/text/reading.h"

// What can be seen to be wrong with a translation.
namespace tercuman::text {

// It repeats itself more than its source does, or is far too long.
bool Loops(const Prompt& prompt, const Draft& draft);

// It says a phrase twice in a row, or is one word twice, and the source does not.
bool Stutters(const Prompt& prompt, const Draft& draft);

// It or one of its clauses is the source's words, and those are not just names.
bool IsUntranslated(const Prompt& prompt, const Draft& draft, Languages languages);

// It was written with hardly a look at the source: fluent, and about something else.
bool IsInvented(const Reading& reading);

// It is far too short, or no longer than the source and paid no attention to several words in a
// row.
bool DropsAClause(const Prompt& prompt, const Reading& reading);

// The source is a bare name, and it is that name with more words.
bool PadsAName(const Prompt& prompt, const Draft& draft);

}  // namespace tercuman::text
