#include "engine/model/projection.h"

#include <algorithm>
#include <array>
#include <limits>

#include "engine/kernels/selection.h"
#include "engine/search/options.h"

namespace tercuman {
namespace {

// Rows that score the whole vocabulary go in groups whose scores take about this much.
constexpr int kGroupBytes = 3 << 20;

// `tokens` names the scores, in rising order. If it is empty, they are the whole vocabulary's.
void Pick(std::span<float> scores, std::span<const int32_t> tokens, Choice& choice) {
  const auto place = [&](int32_t token) -> float* {
    if (tokens.empty()) return &scores[token];
    const auto found = std::ranges::lower_bound(tokens, token);
    return found != tokens.end() && *found == token ? &scores[found - tokens.begin()] : nullptr;
  };
  const float total = LogSumExp(scores);
  if (choice.forced >= 0) {
    choice.best[0] = {choice.forced, *place(choice.forced) - total};
    choice.best = choice.best.first(1);
    return;
  }
  for (const int32_t token : choice.penalized) {
    if (float* score = place(token)) *score = total + (*score - total) * choice.penalty;
  }
  for (const int32_t token : choice.banned) {
    if (float* score = place(token)) *score = -std::numeric_limits<float>::infinity();
  }
  std::array<int32_t, kMaxBeamSize + 1> best{};
  int found = TopK(scores, std::span(best).first(choice.best.size()));
  while (found > 0 && scores[best[found - 1]] < kBannedLogit) --found;
  choice.best = choice.best.first(found);
  for (int i = 0; i < found; ++i) {
    choice.best[i] = {tokens.empty() ? best[i] : tokens[best[i]], scores[best[i]] - total};
  }
}

// Copies those rows of work.x.
const Matrix& Gather(std::span<const int> rows, Workspace& work) {
  Matrix& states = work.mixed;
  states.Resize(static_cast<int>(rows.size()), work.x.columns());
  for (int i = 0; i < rows.size(); ++i) std::copy_n(work.x[rows[i]], states.columns(), states[i]);
  return states;
}

void ChooseFromShortlists(const Dense& logits, const Screen& screen, std::span<const int> rows,
                          std::span<Choice> choices, Workspace& work) {
  if (rows.empty()) return;
  const Matrix& states = Gather(rows, work);
  screen.Mark(states, [&](int i) { return choices[rows[i]].shortlist; }, work);
  work.Pause();
  work.dense.team.For(states.rows(), [&](int begin, int end) {
    thread_local Matrix scores;
    for (int i = begin; i < end; ++i) {
      Choice& choice = choices[rows[i]];
      const std::span<const int32_t> tokens =
          screen.List(i, choice.forced < 0 ? choice.likely : std::span(&choice.forced, 1), work);
      scores.Resize(1, static_cast<int>(tokens.size()));
      logits.ApplyChosen(states[i], tokens, scores[0]);
      Pick({scores[0], tokens.size()}, tokens, choice);
    }
  });
  work.Pause();
}

void ChooseFromAll(const Dense& logits, std::span<const int> rows, std::span<Choice> choices,
                   Workspace& work) {
  const size_t vocabulary = logits.outputs();
  const size_t most = std::max<size_t>(kGroupBytes / (vocabulary * sizeof(float)), 24);
  while (!rows.empty()) {
    const size_t groups = RoundUp(rows.size(), most) / most;
    const std::span<const int> group = rows.first(rows.size() / groups);
    rows = rows.subspan(group.size());
    logits.Apply(Gather(group, work), work.scores, work.dense);
    work.dense.team.For(work.scores.rows(), [&](int begin, int end) {
      for (int i = begin; i < end; ++i) Pick({work.scores[i], vocabulary}, {}, choices[group[i]]);
    });
    work.Pause();
  }
}

}  // namespace

void Projection::Choose(std::span<Choice> choices, Workspace& work) const {
  const auto rows_with = [&](bool screened) {
    work.group.clear();
    for (int i = 0; i < choices.size(); ++i) {
      if (screened == (choices[i].shortlist > 0)) work.group.push_back(i);
    }
    return std::span(work.group);
  };
  if (screen) ChooseFromShortlists(logits, *screen, rows_with(true), choices, work);
  ChooseFromAll(logits, rows_with(false), choices, work);
}

}  // namespace tercuman
