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

}  // namespace tercuman
