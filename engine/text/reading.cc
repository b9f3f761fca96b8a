#include "engine/text/reading.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace tercuman::text {
namespace {

constexpr float kWeakestLink = 0.03F;

// As "47" is of "147" and of "47,50".
bool IsPartOfANumber(std::string_view text, Range range) {
  const char32_t after = CharAt(text, range.end);
  if (!IsDigit(text[range.begin])) return IsDigit(after);
  return IsDigit(CharBefore(text, range.begin)) || IsDigit(after) ||
         (IsAmong(after, U".,") && IsDigit(CharAt(text, range.end + 1)));
}

// Where the prompt's stand-ins occur, even inside a word, as in "X1s". In order.
std::vector<Range> FindStandIns(const Prompt& prompt, std::string_view text) {
  std::vector<Range> found;
  std::string lower;
  for (const PromptWord& word : prompt.words) {
    if (word.role != PromptWord::Role::kStandIn && word.role != PromptWord::Role::kNumber) continue;
    if (lower.empty()) lower = absl::AsciiStrToLower(text);
    const std::string wanted = absl::AsciiStrToLower(prompt.Shown(word));
    for (size_t at = lower.find(wanted); at != lower.npos; at = lower.find(wanted, at + 1)) {
      const Range range = {at, at + wanted.size()};
      if (!IsPartOfANumber(text, range)) found.push_back(range);
    }
  }
  std::ranges::sort(found, {}, &Range::begin);
  return found;
}

std::vector<Range> SplitAround(std::string_view text, const std::vector<Range>& stand_ins) {
  std::vector<Range> words;
  size_t done = 0;
  const auto split_up_to = [&](size_t end) {
    for (const Range word : SplitWords(Range{done, end}.In(text)))
      words.push_back(word.Shifted(done));
  };
  for (const Range stand_in : stand_ins) {
    if (stand_in.begin < done) continue;
    split_up_to(stand_in.begin);
    words.push_back(stand_in);
    done = stand_in.end;
  }
  split_up_to(text.size());
  return words;
}

// For each token, the word that it begins in. A token that is only a space goes with the next word.
std::vector<size_t> WordsOfTokens(const Prompt& prompt, const std::vector<Range>& tokens) {
  std::vector<size_t> words;
  words.reserve(tokens.size());
  size_t word = 0;
  for (const Range token : tokens) {
    while (word + 1 < prompt.words.size() && prompt.words[word].shown.end <= token.begin) ++word;
    words.push_back(word);
  }
  return words;
}

float Grounding(const Output& output) {
  size_t sum = 0;
  for (size_t t = 0; t < output.tokens.size(); ++t) {
    const auto row = output.attention.subspan(t * output.stride, output.prompt_tokens.size());
    sum = std::accumulate(row.begin(), row.end(), sum);
  }
  return static_cast<float>(sum) / UINT8_MAX / output.tokens.size();
}

void TakeOffFrame(const Prompt& prompt, Draft& draft) {
  const auto count = [&](std::string_view word) {
    return std::ranges::count(draft, word, &Word::text);
  };
  // One pair of the prompt's brackets is the frame.
  const auto opens = count("(") + 1 - std::ranges::count(prompt.text, '(');
  auto closes = count(")") + 1 - std::ranges::count(prompt.text, ')');
  for (size_t at = draft.size(); at-- > 0;) {
    const std::string& word = draft[at].text;
    const bool is_frame = prompt.frame == "()" ? (word == ")" && closes-- > 0) ||
                                                     (word == "(" && at == 0 && opens > 0)
                                               : IsDoubleQuote(CharAt(word, 0));
    if (is_frame) ReplaceWords(draft, {at, at + 1}, {});
  }
}

// Models put a space before a comma or a last quotation mark where no language has one.
void CloseUp(const Prompt& prompt, Draft& draft) {
  for (Word& word : draft) {
    const bool is_stray = word.text == "," ? !absl::StrContains(prompt.text, " ,")
                                           : &word == &draft.back() && word.text == "\"" &&
                                                 !prompt.text.ends_with(" \"");
    if (is_stray) word.space.clear();
  }
}

void AddLinks(const Prompt& prompt, const Output& output, const std::vector<Range>& words,
              Reading& reading) {
  const std::vector<size_t> word_of_token = WordsOfTokens(prompt, output.prompt_tokens);
  reading.coverage.resize(prompt.words.size());
  std::vector<int> sums(prompt.words.size());
  size_t first = 0;
  for (size_t index = 0; index < words.size(); ++index) {
    while (first < output.tokens.size() && output.tokens[first].end <= words[index].begin) ++first;
    std::ranges::fill(sums, 0);
    for (size_t t = first; t < output.tokens.size() && output.tokens[t].begin < words[index].end;
         ++t) {
      const auto row = output.attention.subspan(t * output.stride, word_of_token.size());
      for (size_t p = 0; p < row.size(); ++p) sums[word_of_token[p]] += row[p];
    }
    const auto total = static_cast<float>(std::max(std::reduce(sums.begin(), sums.end()), 1));
    for (size_t word = 0; word < sums.size(); ++word) {
      const float share = sums[word] / total;
      reading.coverage[word] += share;
      if (share >= kWeakestLink)
        reading.draft[index].links.push_back({prompt.words[word].source, share});
    }
  }
}

}  // namespace

Reading ReadOutput(const Prompt& prompt, const Output& output) {
  const std::string_view text = output.text;
  const std::vector<Range> words = SplitAround(text, FindStandIns(prompt, text));
  Reading reading;
  reading.draft.reserve(words.size());
  size_t end = words.empty() ? 0 : words.front().begin;
  for (const Range word : words) {
    std::string space(Range{end, word.begin}.In(text));
    // The layout is the source's, so the model adds no line or column to it.
    if (HasAny(space, [](char32_t c) { return c == '\t' || IsLineEnd(c); })) space = " ";
    const char32_t first = CharAt(text, word.begin);
    const bool is_text = first != kObject && first >= ' ' && (first & 0xFFFE) != 0xFFFE;
    reading.draft.push_back({std::move(space), std::string(is_text ? word.In(text) : "")});
    end = word.end;
  }
  if (!output.attention.empty()) {
    AddLinks(prompt, output, words, reading);
    reading.grounding = Grounding(output);
  }
  std::erase_if(reading.draft, [](const Word& word) { return word.text.empty(); });
  if (!prompt.frame.empty()) TakeOffFrame(prompt, reading.draft);
  CloseUp(prompt, reading.draft);
  return reading;
}

}  // namespace tercuman::text
