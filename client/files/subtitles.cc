// SRT and WebVTT. A cue is one or more turns of speech; a sentence may run through the turns of
// several cues, and is translated whole and shared back among them.

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/files/format.h"
#include "client/files/languages.h"
#include "client/files/sharing.h"
#include "client/files/turns.h"
#include "engine/base/status_macros.h"
#include "engine/text/entities.h"
#include "engine/text/unicode.h"

namespace tercuman::client::files {
namespace {

using enum Token::Kind;
using text::Range;

constexpr size_t kLineWidth = 42;  // The usual limit of broadcasters.
// Captions with no punctuation would be one endless sentence, and drift from their times.
constexpr int kCuesOfASentence = 6;
constexpr size_t kCuesOfAUnit = 100;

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
    Caption caption = {.turns = ReadTurns(*cue, is_vtt_, language)};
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
