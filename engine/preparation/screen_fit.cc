#include "engine/preparation/screen_fit.h"

#include <algorithm>

#include "engine/base/status_macros.h"
#include "engine/kernels/selection.h"
#include "engine/preparation/assemble.h"
#include "engine/preparation/low_rank.h"

namespace tercuman {
namespace {

constexpr int kSmallestVocabulary = 8192;
constexpr size_t kMostLanguages = 8;  // Checking more would take minutes.
constexpr int kRanks[] = {128, 192, 256, 384};
constexpr int kShortlists[] = {256, 384, 512, 768, 1024};
constexpr int kHeldOutSentences = 64;  // For each direction: over a thousand states.

// Calls visit(row number, scores) for each state, a few at a time.
template <class Layer, class Visit>
void Score(std::span<const float> states, int width, Layer layer, Visit visit) {
  const int count = static_cast<int>(states.size() / width);
  Matrix scores;
  for (int first = 0; first < count; first += kTileRows) {
    const int rows = std::min(kTileRows, count - first);
    layer(Matrix::Of(rows, width, states.subspan(static_cast<size_t>(first) * width)), scores);
    for (int i = 0; i < rows; ++i)
      visit(first + i, std::span<const float>(scores[i], scores.columns()));
  }
}

struct HeldOut {
  std::vector<float> states;
  std::vector<int32_t> top_tokens;
};

// The shortest list of the screen's best guesses that holds 99.9% of the top tokens.
int NeededShortlist(const Screen& screen, const HeldOut& held_out, Workspace& work) {
  std::vector<int> places;
  Score(
      held_out.states, screen.reduce.inputs(),
      [&](const Matrix& x, Matrix& y) {
        screen.reduce.Apply(x, work.projected, work.dense);
        screen.expand.Apply(work.projected, y, work.dense);
      },
      [&](int i, std::span<const float> guesses) {
        const float own = guesses[held_out.top_tokens[i]];
        places.push_back(
            std::ranges::count_if(guesses, [&](float other) { return !(other < own); }));
      });
  std::ranges::sort(places, std::greater());
  return places[places.size() / 1000];
}

FoldedWeights Sample(const FoldedWeights& all) {
  FoldedWeights some{.inputs = all.inputs};
  for (size_t j = 0; j < all.bias.size(); j += Screen::kSampleStride) {
    std::copy_n(&all.columns[j * all.inputs], all.inputs, std::back_inserter(some.columns));
    some.bias.push_back(all.bias[j]);
  }
  return some;
}

Dense Pack(const FoldedWeights& weights) {
  return Dense::FromColumns(weights.columns, weights.inputs, weights.bias,
                            {.normalization = weights.normalization});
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
    HeldOut& check = held_out[d];
    rehearsal.CollectStates(directions[d], kHeldOutSentences, check.states);
    if (sample.empty() || check.states.empty()) return std::nullopt;
    Score(
        check.states, width,
        [&](const Matrix& x, Matrix& y) { model.projection.logits.Apply(x, y, work.dense); },
        [&](int, std::span<const float> logits) {
          TopK(logits, {&check.top_tokens.emplace_back(), 1});
        });
  }

  const LowRank low_rank(projection, sample);
  for (const int rank : kRanks) {
    if (2 * rank > width) break;
    const FoldedWeights expand = low_rank.Expand(rank);
    Screen screen{Pack(low_rank.Reduce(rank)), Pack(expand), Pack(Sample(expand))};
    int needed = 0;
    for (const HeldOut& check : held_out)
      needed = std::max(needed, NeededShortlist(screen, check, work));
    // Real text asks for rarer tokens than random words do, so leave room.
    const int* shortlist = std::ranges::lower_bound(kShortlists, 2 * needed);
    if (shortlist == std::end(kShortlists)) continue;
    screen.shortlist = *shortlist;
    return screen;
  }
  return std::nullopt;
}

}  // namespace tercuman
