#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/text/draft.h"
#include "engine/text/prompt.h"

namespace tercuman::text {

// What a model wrote for a prompt.
struct Output {
  std::string text;
  std::vector<Range> tokens;         // In `text`.
  std::vector<Range> prompt_tokens;  // In the prompt's text.

  // The attention of token t to prompt token p is at [t * stride + p]. It may be empty.
  std::span<const uint8_t> attention;
  size_t stride = 0;
};

struct Reading {
  Draft draft;  // Each stand-in is a word of its own.

  // For each word of the prompt, the attention that it got from all words. Empty without attention.
  std::vector<float> coverage;

  // The share of all attention that went to the prompt, and not to the tokens around it.
  float grounding = 1;
};

// Splits the output into words, and links them to the prompt's.
Reading ReadOutput(const Prompt& prompt, const Output& output);

}  // namespace tercuman::text
