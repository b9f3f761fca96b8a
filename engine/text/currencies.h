#pragma once

#include <string_view>

#include "engine/text/draft.h"

namespace tercuman::text {

// Whether we know how the language names the currencies that DropAddedCurrencies takes off.
bool KnowsCurrencyNames(std::string_view language);

// Takes off the currency that a model has written beside an amount, which comes back with its own
// sign, or has added to a bare price. The draft's spans must be restored.
void DropAddedCurrencies(const Sentence& sentence, Draft& draft);

}  // namespace tercuman::text
