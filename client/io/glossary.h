#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace tercuman::client {

using Glossary = std::vector<std::pair<std::string, std::string>>;  // Source and target terms.

// Reads the terms of a TSV or CSV file. It has two columns, or a header that names two of its
// columns as source and target, or by the languages' tags or English names. `from` may be empty
// or "auto". An error names the line and the cause.
absl::StatusOr<Glossary> ReadGlossary(const std::string& path, const std::string& encoding,
                                      std::string_view from, std::string_view to);

}  // namespace tercuman::client
