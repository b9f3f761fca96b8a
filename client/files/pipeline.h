#pragma once

#include <string>
#include <vector>

#include "client/files/plan.h"
#include "client/files/report.h"
#include "client/rpc/batches.h"

namespace tercuman::client::files {

struct PipelineOptions {
  RequestOptions request;
  BatchOptions batches;
  std::string encoding;  // As Input takes it.
  bool line_by_line = false;
  bool strict = false;
  bool keeps_warnings = false;
  double review_below = 0;
};

// Translates the plan's files through one run of calls, so that small files share batches and a
// large one needs no more memory than its format does. A file that cannot be read or written is an
// outcome, and the others go on; in a folder its cause is written to standard error at once. An
// error is the server's, and the files before it have been written.
absl::StatusOr<std::vector<Outcome>> TranslateFiles(const Connection& server, const Plan& plan,
                                                    const PipelineOptions& options);

Answer AnswerOf(const v1::Translation& translation);

}  // namespace tercuman::client::files
