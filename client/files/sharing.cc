#include "client/files/sharing.h"

#include <unicode/brkiter.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "engine/text/unicode.h"

namespace tercuman::client::files {
namespace {

using enum Token::Kind;
using text::Range;

struct Gap {
  size_t offset = 0;
  size_t column = 0;
  bool follows_punctuation = false;
};

// Where a line may break: after a space, or by ICU's rules in a script that has none.
std::vector<Gap> FindGaps(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  static const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createLineInstance(icu::Locale::getRoot(), status));
  const icu::LocalUTextPointer utf8(utext_openUTF8(nullptr, text.data(), text.size(), &status));
  breaks->setText(utf8.getAlias(), status);
  std::vector<Gap> gaps;
  Gap last;
  for (int at = breaks->next(); at > 0 && at < text.size(); at = breaks->next()) {
    const char32_t before = text::CharBefore(text, at);
    if (before != ' ' && !text::IsUnspaced(before)) continue;
    const char32_t mark = text::CharBefore(text, text::SkipBackWhile(text, at, text::IsSpace));
    if (mark == 0) continue;
    last = {static_cast<size_t>(at),
            last.column + WidthOf(text.substr(last.offset, at - last.offset)),
            text::IsAmong(mark, U",.;:!?…，、。；：！？،؟")};
    gaps.push_back(last);
  }
  return gaps;
}

}  // namespace

std::string TextOf(const Phrase& phrase) {
  std::string text;
  for (const Token& token : phrase) {
    if (token.kind == kText) text += token.text;
  }
  return text;
}

size_t WidthOf(std::string_view text) {
  size_t width = 0;
  for (size_t at = 0; at < text.size(); at = text::NextChar(text, at)) {
    const auto c = static_cast<UChar32>(text::CharAt(text, at));
    if (c < 0x300) {
      ++width;
    } else if (u_charType(c) != U_NON_SPACING_MARK) {
      const int kind = u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH);
      width += kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
    }
  }
  return width;
}

Phrase Slice(const Phrase& phrase, Range range) {
  const std::string whole = TextOf(phrase);
  const Range words = text::Trim(whole, range);
  Phrase slice;
  std::vector<const Token*> open;
  size_t written = 0;  // How many of `open` are in the slice. They go in when text needs them.
  size_t at = 0;
  for (const Token& token : phrase) {
    if (token.kind == kOpen) {
      open.push_back(&token);
    } else if (token.kind == kClose) {
      if (written == open.size()) slice.push_back(token);
      open.pop_back();
      written = std::min(written, open.size());
    } else if (token.kind != kText) {
      if (at >= range.begin && (at < range.end || range.end == whole.size()))
        slice.push_back(token);
    } else {
      const Range part = {std::max(at, words.begin), std::min(at + token.text.size(), words.end)};
      at += token.text.size();
      if (part.begin >= part.end) continue;
      while (written < open.size()) slice.push_back(*open[written++]);
      AppendText(slice, part.In(whole));
    }
  }
  return slice;
}

std::vector<Range> Share(std::string_view text, const std::vector<size_t>& weights) {
  if (weights.size() == 1) return {{0, text.size()}};
  const std::vector<Gap> gaps = FindGaps(text);
  std::vector<Range> shares;
  if (gaps.size() + 1 < weights.size()) {
    for (size_t i = 0; i < weights.size(); ++i) {
      const size_t word = i * (gaps.size() + 1) / weights.size();
      shares.push_back({word == 0 ? 0 : gaps[word - 1].offset,
                        word == gaps.size() ? text.size() : gaps[word].offset});
    }
    return shares;
  }

  const double scale = static_cast<double>(WidthOf(text)) /
                       std::max<size_t>(1, std::reduce(weights.begin(), weights.end()));
  double wanted = 0;
  auto first = gaps.begin();
  for (size_t i = 0; i + 1 < weights.size(); ++i) {
    wanted += weights[i] * scale;
    // Punctuation is worth a third of the smaller neighbour.
    const double bonus = std::min(weights[i], weights[i + 1]) * scale / 3;
    const auto best =
        std::ranges::min_element(first, gaps.end() - (weights.size() - 2 - i), {}, [&](Gap gap) {
          return std::abs(gap.column - wanted) - (gap.follows_punctuation ? bonus : 0);
        });
    shares.push_back({shares.empty() ? 0 : shares.back().end, best->offset});
    first = best + 1;
  }
  shares.push_back({shares.back().end, text.size()});
  return shares;
}

}  // namespace tercuman::client::files
