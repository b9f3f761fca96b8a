#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tercuman::client {

using Lines = std::vector<std::string>;

// Files that answer each other line by line, by path. All are as long, and none is empty.
using TestSet = std::map<std::string, Lines>;

// A blank line counts, unless it lies past the end of another file. An error names two files of
// unequal length, or the line that cannot be read. Warnings go to standard error.
absl::StatusOr<TestSet> ReadTestSet(const std::vector<std::string>& paths,
                                    const std::string& encoding);

}  // namespace tercuman::client
