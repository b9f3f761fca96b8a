#pragma once

#include <optional>
#include <span>

#include "engine/kernels/dense.h"
#include "engine/model/screen.h"
#include "engine/model/workspace.h"
#include "engine/search/choice.h"

namespace tercuman {

// A banned token's logit is below this.
inline constexpr float kBannedLogit = -1e29F;

// From the decoder's states to the next tokens.
struct Projection {
  Dense logits;
  std::optional<Screen> screen;

  // Answers choices[i] from row i of work.x. Only with a screen may a choice ask for a shortlist,
  // and then its softmax is over that list.
  void Choose(std::span<Choice> choices, Workspace& work) const;

  void Visit(Archive& archive) { archive(logits, screen); }
};

}  // namespace tercuman
