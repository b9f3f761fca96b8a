#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

// BLEU (Papineni et al., 2002) and chrF (Popović, 2015), with sacreBLEU's default settings.
namespace tercuman::client {

// For one length of n-gram.
struct Overlap {
  int64_t translation = 0;
  int64_t reference = 0;
  int64_t shared = 0;
};

// All that the scores need to know of a line. Those of a corpus are the sum of its lines'.
struct Counts {
  std::array<Overlap, 4> tokens;
  std::array<Overlap, 6> characters;

  Counts& operator+=(const Counts& other);
};

// Takes at least one reference. `tokenizer` is as Tokenize takes it.
Counts CountLine(std::string_view translation, std::span<const std::string_view> references,
                 std::string_view tokenizer);

// From 0 to 100.
double Bleu(const Counts& counts);
double Chrf(const Counts& counts);

}  // namespace tercuman::client
