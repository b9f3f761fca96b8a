#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/text/edit.h"
#include "engine/text/format.h"
#include "engine/text/passage.h"
#include "engine/text/protect.h"
#include "engine/text/terms.h"

namespace tercuman::text {

// How deep ICU messages, attributes and Markdown images may lie in one another.
inline constexpr int kMaxNesting = 16;

struct DocumentOptions {
  Format format = Format::kPlain;
  Languages languages;
  const Terms& terms;
  const Knows& knows;
  size_t max_sentences = -1;  // Reading stops at one more than this.
};

// Whatever lies outside a text's sentences and edits is copied.
struct Document {
  // By where they begin. Two are apart, or one lies inside a mark or span of the other.
  std::vector<Sentence> sentences;
  std::vector<Edit> edits;  // Likewise in order.
};

// Time is linear.
absl::StatusOr<Document> ReadDocument(std::string_view source, const DocumentOptions& options);

}  // namespace tercuman::text
