#pragma once

// Passes over a row of scores.

#include <cstdint>
#include <span>

namespace tercuman {

float LogSumExp(std::span<const float> scores);

// Fills `best` with the positions of the highest scores, best first and earliest first among
// equals. Minus infinity is never chosen. Returns how many it found.
int TopK(std::span<const float> scores, std::span<int32_t> best);

// A level that at least `count` of the scores reach, and usually not many more.
float LevelFor(std::span<const float> scores, int count);

// These write positions in rising order and return their number. They may overwrite up to
// kListSlack more.
inline constexpr int kListSlack = 4;
int ListBits(std::span<const uint64_t> words, int32_t* positions);
int ListPositive(std::span<const float> values, int32_t* positions);  // Reads whole blocks.

}  // namespace tercuman
