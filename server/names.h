#pragma once

#include <string_view>

#include "engine/batching/job.h"
#include "engine/kernels/precision.h"
#include "engine/translator.h"

// How values are spelled in flags, logs, metrics and errors.
namespace tercuman::server {

inline constexpr Priority kAllPriorities[] = {Priority::kInteractive, Priority::kBulk};

const char* Name(Priority priority);
const char* Name(Precision precision);
const char* Name(Warning warning);

// Whether the text is 1 to 64 letters, digits and "-_.:", and so harmless in a header or a label.
bool IsLabel(std::string_view text);

}  // namespace tercuman::server
