#include "engine/search/beam_search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "gtest/gtest.h"

namespace tercuman {
namespace {

// Tokens are letters, and '.' ends. A table gives what may follow a text; "*" is any other text.
using Table = std::map<std::string, std::map<char, float>>;

struct Outcome {
  std::string text;
  float probability;
  bool cut;
  int rows;
};

// The last of the results: the best, unless there are alternatives.
Outcome Search(const Table& table, const SearchOptions& options, int limit = 10) {
  BeamSearch search(options, '^', '.', limit);
  std::vector<std::string> texts = {""};
  int rows = 0;
  while (!search.live().empty()) {
    std::vector<Choice> answers;
    for (int i = 0; i < texts.size(); ++i, ++rows) {
      Choice& choice = answers.emplace_back(search.Ask(i));
      std::vector<ScoredToken> allowed;
      for (const auto& [token, p] : table.at(table.contains(texts[i]) ? texts[i] : "*")) {
        if (choice.forced >= 0 ? token == choice.forced
                               : !std::ranges::count(choice.banned, token)) {
          const float penalty = std::ranges::count(choice.penalized, token) ? choice.penalty : 1;
          allowed.push_back({token, std::log(p) * penalty});
        }
      }
      std::ranges::sort(allowed, std::greater(), &ScoredToken::log_probability);
      choice.best = choice.best.first(std::min(choice.best.size(), allowed.size()));
      std::copy_n(allowed.begin(), choice.best.size(), choice.best.begin());
    }
    search.Advance(answers);
    std::vector<std::string> next;
    for (const auto& live : search.live())
      next.push_back(texts[live.parent] + static_cast<char>(live.token));
    texts = next;
  }
  const std::vector<BeamSearch::Result> results = search.results();
  if (results.empty()) return {"?"};
  const BeamSearch::Result& result = results.back();
  return {{result.tokens.begin(), result.tokens.end()},
          std::exp(result.log_probability),
          result.cut,
          rows};
}

TEST(BeamSearch, AWiderBeamFindsWhatGreedyMisses) {
  const Table table = {{"", {{'a', 0.6}, {'b', 0.4}}},
                       {"a", {{'x', 0.4}, {'y', 0.3}, {'z', 0.3}}},
                       {"b", {{'w', 1}}},
                       {"*", {{'.', 1}}}};
  EXPECT_EQ(Search(table, {.beam_size = 1}).text, "ax");
  for (const bool exact : {false, true}) {
    const Outcome found = Search(table, {.beam_size = 2, .exact = exact});
    EXPECT_EQ(found.text, "bw");
    EXPECT_NEAR(found.probability, 0.4, 1e-6);
    EXPECT_FALSE(found.cut);
  }
}

TEST(BeamSearch, TheLengthPenaltyWeighsShortAgainstLong) {
  const Table table = {
      {"", {{'a', 1}}}, {"a", {{'.', 0.55}, {'b', 0.45}}}, {"ab", {{'c', 1}}}, {"*", {{'.', 1}}}};
  for (const bool exact : {false, true}) {
    EXPECT_EQ(Search(table, {.length_penalty = 0, .exact = exact}).text, "a");
    EXPECT_EQ(Search(table, {.length_penalty = 1, .exact = exact}).text, "abc");
  }
}

TEST(BeamSearch, TheEmptyHypothesisNeverWinsByDefault) {
  const Table table = {{"*", {{'.', 0.99}, {'a', 0.01}}}};
  for (const int beam : {1, 4, 12}) EXPECT_EQ(Search(table, {.beam_size = beam}).text, "a");
  EXPECT_EQ(Search(table, {.min_tokens = 0}).text, "");
  EXPECT_EQ(Search(table, {.min_tokens = 3}).text, "aaa");
}

TEST(BeamSearch, TheLimitCutsAndSaysSo) {
  const Outcome found = Search({{"*", {{'a', 0.999}, {'.', 0.001}}}}, {}, 3);
  EXPECT_EQ(found.text, "aaa");
  EXPECT_TRUE(found.cut);
}

TEST(BeamSearch, PruningDropsTheHopelessAndTheAlike) {
  const Table hopeless = {{"", {{'a', 0.95}, {'b', 0.05}}}, {"*", {{'.', 1}}}};
  EXPECT_EQ(Search(hopeless, {.exact = true}).rows, 3);
  EXPECT_EQ(Search(hopeless, {}).rows, 2);

  Table alike = {{"", {{'a', 0.55}, {'b', 0.45}}}, {"*", {{'.', 1}}}};
  alike["a"] = alike["b"] = {{'x', 1}};
  alike["ax"] = alike["bx"] = {{'y', 1}};
  EXPECT_EQ(Search(alike, {.exact = true}).rows, 7);
  EXPECT_EQ(Search(alike, {.alternatives = 1}).rows, 7);
  EXPECT_EQ(Search(alike, {}).rows, 5);
  EXPECT_EQ(Search(alike, {}).text, "axy");
}

TEST(BeamSearch, ObeysAPrefixBansAndNoRepeats) {
  const Table table = {{"*", {{'a', 0.6}, {'b', 0.3}, {'.', 0.1}}}};
  EXPECT_EQ(Search(table, {.beam_size = 1, .prefix = {'b', 'b'}}, 3).text, "bba");
  EXPECT_EQ(Search(table, {.beam_size = 1, .banned_tokens = {'a'}}, 3).text, "bbb");
  EXPECT_EQ(Search(table, {.beam_size = 1, .no_repeat_ngram = 2}).text, "aaba");
  EXPECT_EQ(Search(table, {.banned_tokens = {'a', 'b'}}).text, "?");
  EXPECT_EQ(Search(table, {.beam_size = 1, .repetition_penalty = 5}).text, "ab");
  EXPECT_NEAR(Search(table, {.prefix = {'b', 'a', '.'}}).probability, 0.3 * 0.6 * 0.1, 1e-6);
}

TEST(BeamSearch, AlternativesComeInOrderOfScore) {
  const Table table = {{"", {{'a', 0.1}, {'b', 0.7}, {'c', 0.2}}}, {"*", {{'.', 1}}}};
  EXPECT_EQ(Search(table, {.alternatives = 1}).text, "c");
  EXPECT_EQ(Search(table, {.alternatives = 9}).text, "a");
}

}  // namespace
}  // namespace tercuman
