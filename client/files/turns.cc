#include "client/files/turns.h"

#include <algorithm>
#include <climits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/files/sharing.h"
#include "engine/text/sentences.h"
#include "engine/text/unicode.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using enum Token::Kind;
using text::Range;

constexpr int64_t kLongestPauseMs = 2500;
constexpr int64_t kLongestOverlapMs = 200;

Phrase ReadLine(std::string_view line) {
  static const RE2 code(
      R"((<(/?)([a-zA-Z]+)(?:[ .\t\x{A0}][^<>]*)?/?>|<[\d:.]+>|\{\\[^{}]*\}|\{(/?)([biu])\}))");
  Phrase phrase;
  line = text::Trim(line, {0, line.size()}).In(line);
  std::string_view rest = line, whole, closes, name, brace_closes, brace_name;
  auto copied = line.begin();
  while (RE2::FindAndConsume(&rest, code, &whole, &closes, &name, &brace_closes, &brace_name)) {
    AppendText(phrase, {copied, whole.begin()});
    copied = rest.begin();
    std::string key = absl::AsciiStrToLower(absl::StrCat(name, brace_name));
    const auto kind = key.empty()                              ? kPoint
                      : closes.empty() && brace_closes.empty() ? kOpen
                                                               : kClose;
    phrase.push_back({kind, std::string(whole), std::move(key)});
  }
  AppendText(phrase, {copied, line.end()});
  return phrase;
}

// A sound in brackets, or a line of a song.
bool StandsAlone(std::string_view text) {
  static const RE2 alone(R"(\s*(?:\[[^\[\]]*\]|\([^()]*\)|.*[♪♫])\s*)");
  return RE2::FullMatch(text, alone);
}

bool BeginsTurn(const Phrase& line) {
  static const RE2 opening(R"(^\s*(?:[-‐–—](?:\D|$)|>>|&gt;&gt;|[♪♫]|\p{Lu}[\p{Lu}\d .]+: ))");
  return RE2::PartialMatch(TextOf(line), opening) ||
         std::ranges::find(line, "v", &Token::name) != line.end();
}

void Peel(Turn& turn) {
  static const RE2 lead(R"(^((?:\s|[♪♫]|\.\.\.|…|(>>|&gt;&gt;|[-‐–—]))+))");
  static const RE2 trail(R"((\s*(?:[♪♫]\s*)+|\s+)$)");
  Phrase& phrase = turn.phrase;
  Balance(phrase);
  const auto is_one_pair = [&] {
    int depth = 0;
    const auto end = std::ranges::find_if(phrase, [&](const Token& token) {
      depth += (token.kind == kOpen) - (token.kind == kClose);
      return depth == 0;
    });
    return phrase.front().kind == kOpen && end + 1 == phrase.end();
  };
  while (!phrase.empty()) {
    Token& first = phrase.front();
    Token& last = phrase.back();
    std::string signs, dash;
    if (first.kind == kPoint || is_one_pair()) {
      turn.prefix += first.text;
      turn.style += first.text;
      if (first.kind == kOpen) {
        turn.suffix.insert(0, last.text);
        phrase.pop_back();
      }
      phrase.erase(phrase.begin());
    } else if (last.kind == kPoint) {
      turn.suffix.insert(0, last.text);
      phrase.pop_back();
    } else if (first.kind == kText && RE2::PartialMatch(first.text, lead, &signs, &dash) &&
               !(signs == "-" && text::IsDigit(text::CharAt(first.text, 1)))) {
      turn.prefix += signs;
      turn.has_dash |= !dash.empty();
      if (first.text.erase(0, signs.size()).empty()) phrase.erase(phrase.begin());
    } else if (last.kind == kText && RE2::PartialMatch(last.text, trail, &signs)) {
      turn.suffix.insert(0, signs);
      if (last.text.erase(last.text.size() - signs.size()).empty()) phrase.pop_back();
    } else {
      return;
    }
  }
}

// An SRT file that was made from SubStation's format may keep its line break, which players obey.
std::vector<std::string_view> LinesOf(const Cue& cue, bool is_vtt) {
  std::vector<std::string_view> lines;
  for (const Segment& line : cue.lines) {
    const bool has_path = absl::StrContains(line.text, ":\\");
    const int breaks = is_vtt || has_path ? 0 : INT_MAX;
    for (const std::string_view part : absl::StrSplit(line.text, absl::MaxSplits("\\N", breaks))) {
      lines.push_back(part);
    }
  }
  return lines;
}

}  // namespace

void AppendLine(Phrase& phrase, const Phrase& line) {
  auto next = line.begin();
  for (; next != line.end() && next->kind == kOpen; ++next) {
    if (phrase.empty() || phrase.back().kind != kClose || phrase.back().name != next->name) break;
    const auto open = std::ranges::find_if(phrase.rbegin(), phrase.rend(), [&](const Token& token) {
      return token.kind == kOpen && token.name == next->name;
    });
    if (open == phrase.rend() || open->text != next->text) break;
    phrase.pop_back();
  }
  const std::string before = TextOf(phrase);
  const bool is_unspaced = text::IsUnspaced(text::CharBefore(before, before.size())) &&
                           text::IsUnspaced(text::CharAt(TextOf(line), 0));
  if (!before.empty() && !is_unspaced) AppendText(phrase, " ");
  for (; next != line.end(); ++next) {
    next->kind == kText ? AppendText(phrase, next->text) : phrase.push_back(*next);
  }
}

std::vector<Turn> ReadTurns(const Cue& cue, bool is_vtt, std::string_view language) {
  std::vector<Turn> turns;
  bool is_closed = true;
  for (const std::string_view source : LinesOf(cue, is_vtt)) {
    const Phrase line = ReadLine(source);
    if (line.empty()) continue;
    const std::string text = TextOf(line);
    if (is_closed || StandsAlone(text) || BeginsTurn(line)) {
      turns.push_back({.phrase = line});
    } else {
      AppendLine(turns.back().phrase, line);
      ++turns.back().lines;
    }
    turns.back().width = std::max(turns.back().width, WidthOf(text));
    is_closed = StandsAlone(text);
  }
  for (Turn& turn : turns) {
    Peel(turn);
    const std::string text = TextOf(turn.phrase);
    turn.sentences = {{0, text.size()}};
    const std::vector<Range> sentences = text::SplitSentences(text, language);
    for (size_t i = 1; i < sentences.size(); ++i) {
      turn.sentences.back().end = sentences[i].begin;
      turn.sentences.push_back({sentences[i].begin, text.size()});
    }
  }
  return turns;
}

bool RunsOn(const Caption& first, const Caption& second, std::string_view language) {
  const int64_t pause = second.cue.start_ms - first.cue.end_ms;
  if (first.turns.empty() || second.turns.empty()) return false;
  if (pause > kLongestPauseMs || pause < -kLongestOverlapMs) return false;
  const Turn& a = first.turns.back();
  const Turn& b = second.turns.front();
  const std::string before = TextOf(a.phrase);
  const std::string after = TextOf(b.phrase);
  const bool is_lower = text::IsLower(text::CharAt(after, 0));
  // In a cue of two speakers, even one who goes on has a dash.
  if (a.style != b.style || (b.has_dash && !is_lower)) return false;
  if (!text::HasLetter(before) || !text::HasLetter(after)) return false;
  for (const Turn* turn : {&a, &b}) {
    // A time inside a cue must stay in that cue.
    if (std::ranges::count(turn->phrase, kPoint, &Token::kind) > 0) return false;
    if (StandsAlone(TextOf(turn->phrase) + turn->suffix)) return false;
  }
  static const RE2 speaker(R"(^\p{Lu}[\p{Lu}\d .]+: )");
  if (RE2::PartialMatch(after, speaker)) return false;
  // A sign or a title is in capitals, and speech is not.
  if (text::HasAny(before, text::IsLower) != text::HasAny(after, text::IsLower) &&
      text::HasAny(before, text::IsUpper) && !is_lower && after.size() > 4) {
    return false;
  }
  if (before.ends_with("...") || before.ends_with("…") || before.ends_with('-') ||
      before.ends_with("—")) {
    return is_lower;
  }
  const std::vector<Range> sentences =
      text::SplitSentences(absl::StrCat(before, " ", after), language);
  return std::ranges::any_of(sentences, [&](Range sentence) {
    return sentence.begin < before.size() && sentence.end > before.size();
  });
}

void DropEllipsis(Turn& turn) {
  Token& last = turn.phrase.back();
  for (const std::string_view dots : {"...", "…"}) {
    if (last.kind != kText || !last.text.ends_with(dots)) continue;
    last.text.resize(last.text.size() - dots.size());
    turn.suffix.insert(0, dots);
    const size_t size = TextOf(turn.phrase).size();
    while (turn.sentences.size() > 1 && turn.sentences.back().begin >= size) {
      turn.sentences.pop_back();
    }
    turn.sentences.back().end = size;
  }
}

}  // namespace tercuman::client::files
