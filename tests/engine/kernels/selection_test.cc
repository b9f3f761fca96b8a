#include "engine/kernels/selection.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/engine/kernels/each_instruction_set.h"

namespace tercuman {
namespace {

TEST(Selection, ListsThePositiveValuesHoweverManyAndNonePastTheEnd) {
  ForEachInstructionSet([] {
    for (const int size : {1, 64, 200}) {
      for (const float shift : {-9.F, -1.5F, 0.F, 9.F}) {
        Matrix row = RandomMatrix(1, RoundUp(size, kBlock), size);
        std::vector<int32_t> expected;
        for (int i = 0; i < row.columns(); ++i) {
          row[0][i] = std::max(row[0][i] + shift, 0.F);
          if (i < size && row[0][i] > 0) expected.push_back(i);
        }
        std::vector<int32_t> listed(expected.size() + kListSlack);
        listed.resize(ListPositive(std::span(row[0], size), listed.data()));
        EXPECT_EQ(listed, expected);
      }
    }
  });
}

TEST(Selection, EqualsSortingAndAPlainSum) {
  ForEachInstructionSet([] {
    for (const int size : {7, 64, 1001, 9003}) {
      const Matrix row = RandomMatrix(1, size, size, 5);
      const std::span<const float> scores(row[0], size);
      double sum = 0;
      for (const double score : scores) sum += std::exp(score);
      EXPECT_NEAR(LogSumExp(scores), std::log(sum), 1e-4);

      std::vector<int32_t> order(size);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, std::greater(), [&](int i) { return scores[i]; });
      std::vector<int32_t> best(5);
      ASSERT_EQ(TopK(scores, best), 5);
      EXPECT_EQ(best, std::vector(order.begin(), order.begin() + 5));

      const float level = LevelFor(scores, 30);
      const auto reached = std::ranges::count_if(scores, [&](float s) { return s >= level; });
      EXPECT_GE(reached, std::min(size, 30));
      EXPECT_LT(reached, 40);
    }
  });
}

TEST(Selection, TiesGoToTheEarliestAndMinusInfinityIsNeverChosen) {
  ForEachInstructionSet([] {
    std::vector<int32_t> best(4);
    ASSERT_EQ(TopK(std::vector<float>{1, -INFINITY, 2, 1}, best), 3);
    EXPECT_EQ(best, (std::vector{2, 0, 3, 0}));
  });
}

}  // namespace
}  // namespace tercuman
