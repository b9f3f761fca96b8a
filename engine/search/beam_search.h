#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/search/choice.h"
#include "engine/search/options.h"

namespace tercuman {

// The most tokens to generate for a source of that length, when the caller does not say.
int DefaultLengthLimit(int source_tokens);

// The search for one sentence. Greedy search is a beam of 1.
//
// An exact search, or one for alternatives, ranks and stops as transformers does with
// early_stopping. Otherwise hypotheses that are far behind the best, or that end like a better one,
// are dropped.
class BeamSearch {
 public:
  struct Hypothesis {
    int32_t token;  // The decoder's next input.
    int parent;     // Into the previous step's live(). -1 at first.
    int node;       // Its own number among all that the search has made.
    float log_probability;
  };

  struct Result {
    std::vector<int32_t> tokens;  // Without the start and end tokens.
    std::vector<int> nodes;       // For each token, the last hypothesis that has it or its parent.
    float log_probability = 0;
    bool cut = false;
  };

  // `limit` is the most tokens to generate, and at least 1.
  BeamSearch(SearchOptions options, int32_t start_token, int32_t end_token, int limit);

  // Best first. Empty once the search has ended.
  std::span<const Hypothesis> live() const { return live_; }

  // What to ask the model for live()[i]. Valid until Advance.
  Choice Ask(int i);

  // Takes the answer for each live hypothesis, and makes the next ones.
  void Advance(std::span<const Choice> answers);

  // Once the search has ended: the best, then any alternatives. Empty if every token was banned.
  std::vector<Result> results() const;

 private:
  struct Node {
    int32_t token;
    int parent;
  };
  struct Finished {
    int node;
    int32_t last_token;
    float log_probability;
    float score;
  };

  Result ResultOf(const Finished& finished) const;
  float LengthWeight() const;
  void Finish(const Hypothesis& candidate);
  float PruningBar() const;
  bool EndsLikeBetter(const Hypothesis& candidate) const;
  void Trace(int node, std::vector<int32_t>& tokens) const;
  void BanRepeats(int node, std::vector<int32_t>& banned);

  SearchOptions options_;
  int32_t end_token_;
  int limit_;
  int length_ = 0;    // Of each live hypothesis.
  float forced_ = 0;  // The prefix's log-probability. In ranking, the prefix counts as certain.
  std::vector<Node> nodes_;
  std::vector<Hypothesis> live_;
  std::vector<Finished> finished_;  // Best first.

  std::vector<Hypothesis> candidates_;
  std::vector<Hypothesis> next_;
  std::vector<ScoredToken> answers_;
  std::vector<std::vector<int32_t>> banned_;
  std::vector<std::vector<int32_t>> penalized_;
  std::vector<int32_t> traced_;
};

}  // namespace tercuman
