#include "engine/search/beam_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

namespace tercuman {
namespace {

// How far, in nats, a hypothesis may fall behind the best.
constexpr float kPruningMargin = 1;

}  // namespace

int DefaultLengthLimit(int source_tokens) { return 3 * source_tokens + 10; }

BeamSearch::BeamSearch(SearchOptions options, int32_t start_token, int32_t end_token, int limit)
    : options_(std::move(options)),
      end_token_(end_token),
      limit_(limit),
      answers_(options_.beam_size * (options_.beam_size + 1)),
      banned_(options_.beam_size),
      penalized_(options_.beam_size) {
  nodes_.reserve(limit * options_.beam_size + 1);
  nodes_.push_back({start_token, -1});
  live_.push_back({start_token, -1, 0, 0});
}

Choice BeamSearch::Ask(int i) {
  // One more than the beam, since one may be the end token.
  const size_t wanted = options_.beam_size + 1;
  Choice choice{.best = std::span(answers_).subspan(i * wanted, wanted)};
  if (length_ < options_.prefix.size()) {
    choice.forced = options_.prefix[length_];
    return choice;
  }
  std::vector<int32_t>& banned = banned_[i];
  banned = options_.banned_tokens;
  if (length_ < options_.min_tokens) banned.push_back(end_token_);
  if (options_.no_repeat_ngram > 0) BanRepeats(live_[i].node, banned);
  choice.banned = banned;
  if (options_.repetition_penalty != 1) {
    std::vector<int32_t>& penalized = penalized_[i];
    Trace(live_[i].node, penalized);
    std::ranges::sort(penalized);
    penalized.erase(std::ranges::unique(penalized).begin(), penalized.end());
    choice.penalized = penalized;
    choice.penalty = options_.repetition_penalty;
  }
  return choice;
}

void BeamSearch::Advance(std::span<const Choice> answers) {
  ++length_;
  candidates_.clear();
  for (int i = 0; i < live_.size(); ++i) {
    for (const ScoredToken& next : answers[i].best) {
      candidates_.push_back(
          {next.token, i, live_[i].node, live_[i].log_probability + next.log_probability});
    }
  }
  std::ranges::sort(candidates_, {}, [](const Hypothesis& h) {
    return std::tuple(-h.log_probability, h.parent, h.token);
  });

  if (length_ <= options_.prefix.size()) forced_ = candidates_.front().log_probability;

  // Until a candidate joins the beam, its `node` is its parent's.
  next_.clear();
  const bool prunes = !options_.exact && options_.alternatives == 0;
  for (int rank = 0; rank < candidates_.size() && next_.size() < options_.beam_size; ++rank) {
    Hypothesis candidate = candidates_[rank];
    const bool ends = candidate.token == end_token_ || length_ == limit_;
    const bool in_beam = rank < options_.beam_size;
    if (prunes && (!in_beam || candidate.log_probability < PruningBar())) break;
    if (ends) {
      if (in_beam) Finish(candidate);
    } else if (!prunes || !EndsLikeBetter(candidate)) {
      nodes_.push_back({candidate.token, candidate.node});
      candidate.node = static_cast<int>(nodes_.size()) - 1;
      next_.push_back(candidate);
    }
  }
  if (finished_.size() >= options_.beam_size) next_.clear();
  live_.swap(next_);
}

std::vector<BeamSearch::Result> BeamSearch::results() const {
  std::vector<Result> results(std::min<size_t>(finished_.size(), 1 + options_.alternatives));
  for (size_t i = 0; i < results.size(); ++i) results[i] = ResultOf(finished_[i]);
  return results;
}

BeamSearch::Result BeamSearch::ResultOf(const Finished& finished) const {
  Result result{.log_probability = finished.log_probability,
                .cut = finished.last_token != end_token_};
  Trace(finished.node, result.tokens);
  result.nodes.resize(result.tokens.size());
  for (int node = finished.node, i = result.nodes.size(); i-- > 0; node = nodes_[node].parent) {
    result.nodes[i] = node;
  }
  if (result.cut) {
    result.tokens.push_back(finished.last_token);
    result.nodes.push_back(finished.node);
  }
  return result;
}

float BeamSearch::LengthWeight() const {
  return std::pow(static_cast<float>(length_), options_.length_penalty);
}

void BeamSearch::Finish(const Hypothesis& candidate) {
  const float score = (candidate.log_probability - forced_) / LengthWeight();
  finished_.insert(std::ranges::upper_bound(finished_, score, std::greater(), &Finished::score),
                   {candidate.node, candidate.token, candidate.log_probability, score});
}

// A finished hypothesis competes as if it had gone on with the same score.
float BeamSearch::PruningBar() const {
  const float finished = finished_.empty() ? std::numeric_limits<float>::lowest()
                                           : forced_ + finished_.front().score * LengthWeight();
  return std::max(candidates_.front().log_probability, finished) - kPruningMargin;
}

// Hypotheses with the same last token mostly go on alike, and keep their order. The worse one wins
// less often than one that is at the margin.
bool BeamSearch::EndsLikeBetter(const Hypothesis& candidate) const {
  return std::ranges::find(next_, candidate.token, &Hypothesis::token) != next_.end();
}

void BeamSearch::Trace(int node, std::vector<int32_t>& tokens) const {
  tokens.clear();
  for (; node > 0; node = nodes_[node].parent) tokens.push_back(nodes_[node].token);
  std::ranges::reverse(tokens);
}

void BeamSearch::BanRepeats(int node, std::vector<int32_t>& banned) {
  Trace(node, traced_);
  const int context = options_.no_repeat_ngram - 1;
  for (int next = context; next < traced_.size(); ++next) {
    if (std::equal(traced_.end() - context, traced_.end(), traced_.begin() + next - context)) {
      banned.push_back(traced_[next]);
    }
  }
}

}  // namespace tercuman
