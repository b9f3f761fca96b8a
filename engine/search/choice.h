#pragma once

#include <cstdint>
#include <span>

namespace tercuman {

struct ScoredToken {
  int32_t token;
  float log_probability;
};

// What the search asks of the model for one hypothesis, and the answer.
struct Choice {
  std::span<const int32_t> banned;
  int32_t forced = -1;  // If not negative, the only token to answer with.

  // Their log-probabilities are multiplied by `penalty`. Each is listed once.
  std::span<const int32_t> penalized;
  float penalty = 1;

  // About how many tokens a screen should pass (0 scores the whole vocabulary), and tokens to score
  // even if it does not.
  int shortlist = 0;
  std::span<const int32_t> likely;

  // Room for the candidates wanted. The model fills it, best first, and shrinks it to those found.
  std::span<ScoredToken> best;
};

}  // namespace tercuman
