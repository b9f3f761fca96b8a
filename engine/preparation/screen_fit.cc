#include "engine/preparation/screen_fit.h"

#include <algorithm>

#include "engine/base/status_macros.h"
#include "engine/model/forced_pass.h"
#include "engine/preparation/assemble.h"
#include "engine/preparation/low_rank.h"

namespace tercuman {
namespace {

constexpr int kSmallestVocabulary = 8192;
constexpr size_t kMostLanguages = 8;  // Checking more would take minutes.
constexpr int kRanks[] = {128, 192, 256, 384};
constexpr int kShortestList = 384;
constexpr int kLongestList = 1024;
constexpr int kHeldOutSentences = 80;  // For each direction: over a thousand states.

struct HeldOut {
  std::vector<float> states;
  std::vector<int32_t> top_tokens;
  size_t steps = 0;  // Those that are left out, too.
};

// The steps that depend on a screen: the source's own tokens and the end token are always scored.
HeldOut HoldOut(const Model& model, const Direction& direction, Rehearsal& rehearsal) {
  HeldOut held_out;
  Workspace& work = rehearsal.workspace();
  for (const auto& [source, target] : rehearsal.TranslateRandom(direction, kHeldOutSentences)) {
    ForcedPass(model, source, target, work);
    for (size_t i = direction.target_prefix.size(); i < target.size(); ++i) {
      ++held_out.steps;
      if (std::ranges::count(source, target[i]) > 0) continue;
      held_out.top_tokens.push_back(target[i]);
      std::copy_n(work.x[i], work.x.columns(), std::back_inserter(held_out.states));
    }
  }
  return held_out;
}

// The shortest list of the screen's best guesses that holds 99.9% of the top tokens.
int NeededShortlist(const Screen& screen, const HeldOut& held_out, Workspace& work) {
  const size_t width = screen.reduce.inputs();
  const size_t count = held_out.top_tokens.size();
  std::vector<int> places;
  for (size_t first = 0; first < count; first += kTileRows) {
    const size_t rows = std::min<size_t>(kTileRows, count - first);
    const Matrix states =
        Matrix::Of(rows, width, std::span(held_out.states).subspan(first * width));
    screen.reduce.Apply(states, work.projected, work.dense);
    screen.expand.Apply(work.projected, work.scores, work.dense);
    for (size_t i = 0; i < rows; ++i) {
      const std::span<const float> guesses(work.scores[i], work.scores.columns());
      const float own = guesses[held_out.top_tokens[first + i]];
      places.push_back(std::ranges::count_if(guesses, [&](float other) { return !(other < own); }));
    }
  }
  std::ranges::sort(places, std::greater());
  return places[std::min(held_out.steps / 1000, count - 1)];
}

FoldedWeights Sample(const FoldedWeights& all) {
  FoldedWeights some{.inputs = all.inputs};
  for (size_t j = 0; j < all.bias.size(); j += Screen::kSampleStride) {
    std::copy_n(&all.columns[j * all.inputs], all.inputs, std::back_inserter(some.columns));
    some.bias.push_back(all.bias[j]);
  }
  return some;
}

Dense Pack(FoldedWeights weights, const InputProfile& profile = {}) {
  Affine balance = Balance(profile, /*keep_zeros=*/false, weights);
  return Dense::FromColumns(weights.columns, weights.inputs, weights.bias,
                            {.normalization = weights.normalization}, std::move(balance));
}

}  // namespace

absl::StatusOr<std::optional<Screen>> FitScreen(const Model& model, const Checkpoint& checkpoint,
                                                std::span<const Direction> directions,
                                                Rehearsal& rehearsal) {
  const int width = model.architecture.width;
  if (model.architecture.decoder.vocabulary < kSmallestVocabulary || width < 2 * kRanks[0] ||
      directions.size() > kMostLanguages) {
    return std::nullopt;
  }
  TERCUMAN_ASSIGN_OR_RETURN(const FoldedWeights projection, ReadProjection(checkpoint));
  Workspace& work = rehearsal.workspace();
  std::vector<float> sample;
  std::vector<HeldOut> held_out(directions.size());
  for (size_t d = 0; d < directions.size(); ++d) {
    // About ten states for each dimension, in all.
    rehearsal.CollectStates(directions[d], width / 2 / directions.size() + 1, sample);
    held_out[d] = HoldOut(model, directions[d], rehearsal);
    if (sample.empty() || held_out[d].states.empty()) return std::nullopt;
  }

  const LowRank low_rank(projection, sample);
  InputProfile profile;
  profile.Add(Matrix::Of(sample.size() / width, width, sample), {});
  for (const int rank : kRanks) {
    if (2 * rank > width) break;
    const FoldedWeights expand = low_rank.Expand(rank);
    Screen screen{Pack(low_rank.Reduce(rank), profile), Pack(expand), Pack(Sample(expand))};
    for (size_t d = 0; d < directions.size(); ++d) {
      // Real text asks for rarer tokens than random words do, so leave room.
      const int length = std::max(2 * NeededShortlist(screen, held_out[d], work), kShortestList);
      screen.shortlists.push_back({Array<int32_t>::Of(directions[d].source_prefix),
                                   Array<int32_t>::Of(directions[d].target_prefix), length});
    }
    if (screen.LongestShortlist() <= kLongestList) return screen;
  }
  return std::nullopt;
}

}  // namespace tercuman
