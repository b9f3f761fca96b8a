#include "client/eval/metrics.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "client/eval/tokenizer.h"

namespace tercuman::client {
namespace {

// Code points, or the numbers given to tokens.
using Symbols = std::u32string;

// Sorted, with repeats. So a union keeps the larger count of each, and an intersection the smaller.
using NGrams = std::vector<std::u32string_view>;

NGrams NGramsOf(std::u32string_view symbols, size_t n) {
  NGrams grams;
  for (size_t i = 0; i + n <= symbols.size(); ++i) grams.push_back(symbols.substr(i, n));
  std::ranges::sort(grams);
  return grams;
}

int64_t CountShared(const NGrams& a, const NGrams& b) {
  NGrams shared;
  std::ranges::set_intersection(a, b, std::back_inserter(shared));
  return std::ssize(shared);
}

// An n-gram matches as often as any one reference has it. The reference's length is that of the
// nearest, or of the shorter of two.
void CountTokens(const Symbols& translation, const std::vector<Symbols>& references,
                 Counts& counts) {
  const Symbols& nearest = *std::ranges::min_element(references, {}, [&](const Symbols& reference) {
    return std::pair(std::abs(std::ssize(reference) - std::ssize(translation)), reference.size());
  });
  for (size_t n = 1; n <= counts.tokens.size(); ++n) {
    NGrams allowed;
    for (const Symbols& reference : references) {
      NGrams merged;
      std::ranges::set_union(allowed, NGramsOf(reference, n), std::back_inserter(merged));
      allowed = std::move(merged);
    }
    const NGrams grams = NGramsOf(translation, n);
    counts.tokens[n - 1] = {.translation = std::ssize(grams),
                            .reference = std::ssize(NGramsOf(nearest, n)),
                            .shared = CountShared(grams, allowed)};
  }
}

Counts CountCharacters(const Symbols& translation, const Symbols& reference) {
  Counts counts;
  // N-grams that are longer than the reference do not count against the translation.
  for (size_t n = 1; n <= std::min(counts.characters.size(), reference.size()); ++n) {
    const NGrams ours = NGramsOf(translation, n);
    const NGrams theirs = NGramsOf(reference, n);
    counts.characters[n - 1] = {.translation = std::ssize(ours),
                                .reference = std::ssize(theirs),
                                .shared = CountShared(ours, theirs)};
  }
  return counts;
}

void Add(std::span<const Overlap> part, std::span<Overlap> total) {
  for (size_t i = 0; i < part.size(); ++i) {
    total[i].translation += part[i].translation;
    total[i].reference += part[i].reference;
    total[i].shared += part[i].shared;
  }
}

double Ratio(int64_t part, int64_t whole) { return static_cast<double>(part) / whole; }

}  // namespace

Counts& Counts::operator+=(const Counts& other) {
  Add(other.tokens, tokens);
  Add(other.characters, characters);
  return *this;
}

Counts CountLine(std::string_view translation, std::span<const std::string_view> references,
                 std::string_view tokenizer) {
  std::map<std::u32string, char32_t> numbers;
  const auto numbered = [&](std::string_view line) {
    Symbols symbols;
    for (const std::u32string& token : Tokenize(line, tokenizer)) {
      symbols += numbers.emplace(token, numbers.size()).first->second;
    }
    return symbols;
  };

  const Symbols characters = VisibleCharacters(translation);
  std::vector<Counts> by_reference;
  std::vector<Symbols> reference_tokens;
  for (const std::string_view reference : references) {
    by_reference.push_back(CountCharacters(characters, VisibleCharacters(reference)));
    reference_tokens.push_back(numbered(reference));
  }
  Counts counts = *std::ranges::max_element(by_reference, {}, Chrf);
  CountTokens(numbered(translation), reference_tokens, counts);
  return counts;
}

double Bleu(const Counts& counts) {
  const Overlap& single = counts.tokens.front();
  if (single.shared == 0 || counts.tokens.back().translation == 0) return 0;
  double log_precisions = 0;
  double credit = 1;  // The lengths with no match get half of one, then a quarter, and so on.
  for (const Overlap& overlap : counts.tokens) {
    if (overlap.shared == 0) credit /= 2;
    log_precisions += std::log(std::max<double>(overlap.shared, credit) / overlap.translation);
  }
  const double log_brevity = std::min(0.0, 1 - Ratio(single.reference, single.translation));
  return 100 * std::exp(log_brevity + log_precisions / counts.tokens.size());
}

double Chrf(const Counts& counts) {
  constexpr double kRecallWeight = 4;  // Beta is 2.
  if (counts.characters.front().shared == 0) return 0;
  double precision = 0;
  double recall = 0;
  int lengths = 0;
  for (const Overlap& overlap : counts.characters) {
    if (overlap.translation == 0 || overlap.reference == 0) continue;
    precision += Ratio(overlap.shared, overlap.translation);
    recall += Ratio(overlap.shared, overlap.reference);
    ++lengths;
  }
  precision /= lengths;
  recall /= lengths;
  return 100 * ((1 + kRecallWeight) * precision * recall / (kRecallWeight * precision + recall));
}

}  // namespace tercuman::client
