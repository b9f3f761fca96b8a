#pragma once

#include <cstdint>
#include <vector>

namespace tercuman {

inline constexpr int kMaxBeamSize = 16;

// How one sentence is decoded. Equal options and an equal source give an equal result.
struct SearchOptions {
  int beam_size = 4;  // 1 is greedy search.

  // The most tokens to generate, the end token included. 0 follows the source's length. The
  // model's own limit holds either way.
  int max_tokens = 0;

  // The end token is not generated before this many others.
  int min_tokens = 1;

  // A finished hypothesis ranks by log-probability / length^length_penalty.
  float length_penalty = 1;

  // Keeps every hypothesis of the beam and scores the whole vocabulary.
  bool exact = false;

  // Forced as the first tokens, and part of the result. One that ends with the end token scores a
  // whole translation.
  std::vector<int32_t> prefix;

  // Never generated. Their probability stays in the softmax's denominator.
  std::vector<int32_t> banned_tokens;

  // No run of this many tokens is generated twice. 0 is off.
  int no_repeat_ngram = 0;

  // Multiplies the log-probability of each token that the hypothesis already has. 1 is off.
  float repetition_penalty = 1;

  // How many runners-up to return, at most. The beam bounds them, and is then not pruned.
  int alternatives = 0;

  bool operator==(const SearchOptions&) const = default;
};

}  // namespace tercuman
