#include "engine/model/screen.h"

#include <algorithm>
#include <numeric>

#include "tests/engine/kernels/each_instruction_set.h"

namespace tercuman {
namespace {

using Ids = std::vector<int32_t>;

TEST(Screen, ListsAboutAsManyOfTheBestGuessesAsEachRowAsksFor) {
  constexpr int kTokens = 8001;
  const Matrix weights = RandomMatrix(64, kTokens, 1);
  Matrix some(64, RoundUp(kTokens, Screen::kSampleStride) / Screen::kSampleStride);
  for (int k = 0; k < some.rows(); ++k) {
    for (int j = 0; j < some.columns(); ++j) some[k][j] = weights[k][j * Screen::kSampleStride];
  }
  const Screen screen{Dense::Create(RandomMatrix(100, 64, 2), {}).value(),
                      Dense::Create(weights, {}).value(), Dense::Create(some, {}).value()};
  const Matrix states = RandomMatrix(2, 100, 3);
  const Matrix guesses = screen.expand(screen.reduce(states).value()).value();
  const auto length = [](int row) { return row == 0 ? 400 : 1600; };
  Workspace work;
  screen.Mark(states, length, work);
  for (const int row : {0, 1}) {
    Ids order(kTokens);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](int token) { return guesses[row][token]; });
    const auto listed = screen.List(row, Ids{order.back(), order.front()}, work);
    ASSERT_NEAR(listed.size(), length(row), 0.4 * length(row));
    order.erase(order.begin() + listed.size() - 1, order.end() - 1);
    std::ranges::sort(order);
    EXPECT_EQ(Ids(listed.begin(), listed.end()), order);
  }
}

TEST(Screen, FindsALanguagesShortlistByItsPrefixes) {
  const auto of = [](const Ids& ids) { return Array<int32_t>::Of(ids); };
  const Screen screen{
      .shortlists = {{of({1, 2}), {}, 400}, {of({1, 3}), {}, 900}, {{}, of({7}), 500}}};
  EXPECT_EQ(screen.ShortlistFor(Ids{1, 2, 9}, {}), 400);
  EXPECT_EQ(screen.ShortlistFor(Ids{9}, Ids{7, 9}), 500);
  EXPECT_EQ(screen.ShortlistFor(Ids{1}, {}), 900);
}

}  // namespace
}  // namespace tercuman
