// SRT and WebVTT. A cue is one or more turns of speech; a sentence may run through the turns of
// several cues, and is translated whole and shared back among them.

#include <algorithm>
#include <climits>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/files/cues.h"
#include "client/files/format.h"
#include "client/files/languages.h"
#include "client/files/sharing.h"
#include "engine/base/status_macros.h"
#include "engine/text/entities.h"
#include "engine/text/sentences.h"
#include "engine/text/unicode.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using enum Token::Kind;
using text::Range;

constexpr size_t kLineWidth = 42;  // The usual limit of broadcasters.
constexpr int64_t kLongestPauseMs = 2500;
constexpr int64_t kLongestOverlapMs = 200;
// Captions with no punctuation would be one endless sentence, and drift from their times.
constexpr int kCuesOfASentence = 6;
constexpr size_t kCuesOfAUnit = 100;

// What one speaker says in one cue.
struct Turn {
  std::string prefix;  // Tags and signs around all of it, which the model does not see.
  std::string suffix;
  std::string style;  // The tags of `prefix`.
  bool has_dash = false;
  Phrase phrase;
  std::vector<Range> sentences;  // Or their parts. They cover the phrase's text.
  bool continues = false;        // Its first sentence began in the turn before.
  size_t lines = 1;
  size_t width = 0;  // Of its widest line.
};

struct Caption {
  Cue cue;
  std::vector<Turn> turns;
};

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

// "<i>One line</i>" and "<i>and the next</i>" become one pair.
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

std::vector<Turn> ReadTurns(std::span<const std::string_view> lines, std::string_view language) {
  std::vector<Turn> turns;
  bool is_closed = true;
  for (const std::string_view source : lines) {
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

// Whether a sentence runs from the last turn of `first` into the first of `second`.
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

// Without the dots by which a cue says that its sentence goes on.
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

// Translates the sentences of some cues, and lays them out.
class Scene {
 public:
  Scene(Desk& desk, const std::vector<Caption>& captions, bool is_vtt, std::string_view newline)
      : desk_(desk), captions_(captions), is_vtt_(is_vtt), newline_(newline) {}

  std::string Write() {
    for (const Caption& caption : captions_) {
      for (const Turn& turn : caption.turns) {
        results_.emplace_back();
        for (const Range& range : turn.sentences) {
          if (!turn.continues || &range != &turn.sentences.front()) EndSentence();
          const Phrase part = Slice(turn.phrase, range);
          AppendLine(sentence_, part);
          owners_.push_back(results_.size() - 1);
          weights_.push_back(WidthOf(TextOf(part)));
        }
      }
    }
    EndSentence();

    std::string written;
    auto result = results_.begin();
    for (const Caption& caption : captions_) {
      std::vector<std::string> lines;
      lines.reserve(caption.turns.size());
      for (const Turn& turn : caption.turns) {
        lines.push_back(turn.prefix + Wrap(*result++, turn, caption.turns.size()) + turn.suffix);
      }
      written += caption.cue.before;
      if (lines.empty()) {
        for (const Segment& line : caption.cue.lines) written += line.text + line.ending;
      } else {
        absl::StrAppend(&written, absl::StrJoin(lines, newline_), caption.cue.lines.back().ending);
      }
    }
    return written;
  }

 private:
  void EndSentence() {
    if (owners_.empty()) return;
    PhraseAnswer answer = AskPhrase(desk_, sentence_);
    if (text::HasLetter(TextOf(sentence_)) && !text::HasLetter(TextOf(answer.phrase))) {
      answer.phrase = sentence_;
      answer.warnings = {"untranslated"};
    }
    desk_.Accept(answer);
    const std::vector<Range> shares = Share(TextOf(answer.phrase), weights_);
    for (size_t i = 0; i < shares.size(); ++i) {
      AppendLine(results_[owners_[i]], Slice(answer.phrase, shares[i]));
    }
    sentence_.clear();
    owners_.clear();
    weights_.clear();
  }

  // A cue gets no more lines than two, or than it had.
  std::string Wrap(const Phrase& phrase, const Turn& turn, size_t turns) const {
    const std::string text = TextOf(phrase);
    const size_t limit = std::max(kLineWidth, turn.width);
    const size_t most = std::max<size_t>(turn.lines, turns == 1 ? 2 : 1);
    const size_t count = std::clamp<size_t>((WidthOf(text) + limit - 1) / limit, 1, most);
    std::vector<Range> shares = Share(text, std::vector<size_t>(count, 1));
    shares.erase(std::unique(shares.begin(), shares.end()), shares.end());
    std::vector<std::string> lines;
    for (const Range share : shares) {
      Phrase line = Slice(phrase, share);
      for (Token& token : line) {
        if (token.kind == kText) token.text = Escape(token.text);
      }
      lines.push_back(Join(line));
    }
    return absl::StrJoin(lines, newline_);
  }

  std::string Escape(std::string_view text) const {
    std::string escaped;
    for (size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (is_vtt_ && c == '&' && text::ReadEntity(text.substr(at)).size == 0) {
        escaped += "&amp;";
      } else if (is_vtt_ && (c == '<' || (c == '>' && escaped.ends_with("--")))) {
        escaped += c == '<' ? "&lt;" : "&gt;";
      } else {
        escaped += c;
      }
    }
    return escaped;
  }

  Desk& desk_;
  const std::vector<Caption>& captions_;
  const bool is_vtt_;
  const std::string_view newline_;
  std::vector<Phrase> results_;  // One for each turn.

  // The sentence so far, and for each of its parts the turn and the width.
  Phrase sentence_;
  std::vector<size_t> owners_;
  std::vector<size_t> weights_;
};

class SubtitleReader : public Reader {
 public:
  SubtitleReader(Job& job, bool is_vtt)
      : job_(job), is_vtt_(is_vtt), cues_(*job.input, is_vtt, Bcp47Tag(job.to)) {}

  absl::StatusOr<bool> Read(Units& units) override {
    TERCUMAN_ASSIGN_OR_RETURN(std::optional<Cue> cue, cues_.Next());
    if (!cue) {
      EndUnit(units);
      return false;
    }
    const std::string language = absl::AsciiStrToLower(job_.from.empty() ? "en" : job_.from);
    Caption caption = {.turns = ReadTurns(LinesOf(*cue, is_vtt_), language)};
    caption.cue = *std::move(cue);
    if (!held_.empty() && held_.size() < kCuesOfAUnit && cues_of_sentence_ < kCuesOfASentence &&
        RunsOn(held_.back(), caption, language)) {
      caption.turns.front().continues = true;
      DropEllipsis(held_.back().turns.back());
      const bool is_all = caption.turns.size() == 1 && caption.turns[0].sentences.size() == 1;
      cues_of_sentence_ = is_all ? cues_of_sentence_ + 1 : 1;
    } else {
      EndUnit(units);
    }
    held_.push_back(std::move(caption));
    return true;
  }

 private:
  void EndUnit(Units& units) {
    cues_of_sentence_ = 1;
    if (held_.empty()) return;
    const std::vector<Segment>& lines = held_.front().cue.lines;
    const int64_t line = lines.empty() ? 0 : lines.front().line;
    units.push_back({.line = line, .write = [this, held = std::exchange(held_, {})](Desk& desk) {
                       return Scene(desk, held, is_vtt_, job_.input->newline()).Write();
                     }});
  }

  Job& job_;
  const bool is_vtt_;
  CueReader cues_;
  std::vector<Caption> held_;  // A sentence runs from each into the next.
  int cues_of_sentence_ = 1;
};

}  // namespace

std::unique_ptr<Reader> ReadSrt(Job& job) { return std::make_unique<SubtitleReader>(job, false); }
std::unique_ptr<Reader> ReadVtt(Job& job) { return std::make_unique<SubtitleReader>(job, true); }

}  // namespace tercuman::client::files
