#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "engine/checkpoint/checkpoint.h"
#include "engine/model/model.h"
#include "engine/preparation/balance.h"

namespace tercuman {

// Translates made-up sentences, so that a model can be calibrated on its own behaviour.
class Rehearsal {
 public:
  struct Pair {
    std::vector<int32_t> source;  // With the direction's prefix and suffix.
    std::vector<int32_t> target;
  };

  using Sentences = std::vector<std::vector<int32_t>>;

  Rehearsal(const Model& model, int threads);

  // Greedily, over the whole vocabulary.
  std::vector<Pair> Translate(const Direction& direction,
                              std::span<const std::vector<int32_t>> sentences, int max_tokens);

  // Eight English sentences with names and numbers.
  static Sentences BuiltInSentences(const Tokenizer& tokenizer);

  // Translates strings of random words, which are the same in every run.
  std::vector<Pair> TranslateRandom(const Direction& direction, int count);

  // Translates `sentences` random ones, and appends the decoder's state at each step, normalized as
  // the projection sees it.
  void CollectStates(const Direction& direction, int sentences, std::vector<float>& states);

  // Translates both kinds of sentences, and returns each dense layer's profile, by its id.
  std::vector<InputProfile> ProfileInputs(const Tokenizer& tokenizer,
                                          std::span<const Direction> directions);

  Workspace& workspace() { return work_; }

 private:
  const Model& model_;
  std::mt19937 random_;  // NOLINT(bugprone-random-generator-seed): it must repeat.
  Workspace work_;
  std::vector<std::jthread> helpers_;
};

}  // namespace tercuman
