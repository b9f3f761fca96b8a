#include "engine/text/emphasis.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tercuman::text {
namespace {

// Emphasis around a mark is looked for no further back, which keeps time linear.
constexpr size_t kReach = 512;
constexpr size_t kBoth = 3;  // The size of "***".

bool IsFlankingPunctuation(char32_t c) {
  return (U_GET_GC_MASK(c) & (U_GC_P_MASK | U_GC_S_MASK)) != 0;
}

bool IsDelimiter(char c) { return absl::StrContains(kDelimiters, c); }

bool IsEmphasis(const Mark& mark, std::string_view source) {
  return (mark.kind == Mark::Kind::kOpen || mark.kind == Mark::Kind::kClose) &&
         IsDelimiter(source[mark.source.begin]);
}

bool IsSign(const Word& word) {
  return !word.is_object() && IsFlankingPunctuation(CharAt(word.text, 0));
}

// Whether `text` leaves emphasis open that `run` could close.
bool LeavesOpen(std::string_view text, std::string_view run) {
  if (const size_t blank = text.rfind("\n\n"); blank != text.npos) text.remove_prefix(blank);
  bool open = false;
  for (size_t at = text.find(run[0]); at != text.npos;) {
    const size_t end = std::min(text.find_first_not_of(run[0], at), text.size());
    const bool is_bullet = (at == 0 || IsSpace(CharBefore(text, at))) && IsSpace(CharAt(text, end));
    // By CommonMark's rule of three, "*" inside a word does not close "**", nor the reverse.
    if (!is_bullet && end - at + run.size() != kBoth) open = !open;
    at = text.find(run[0], end);
  }
  return open;
}

class Respeller {
 public:
  Respeller(const Sentence& sentence, std::string_view source, Rendering& rendering)
      : sentence_(sentence), source_(source), rendering_(rendering) {
    std::map<size_t, const Mark*> marks;
    for (const Mark& mark : sentence.marks) {
      if (IsEmphasis(mark, source)) marks[mark.source.begin] = &mark;
    }
    std::map<const Mark*, size_t> indexes;
    for (size_t at = 0; at < rendering.fragments.size(); ++at) {
      const Range copied = rendering.fragments[at].copied;
      const auto found = marks.find(copied.begin);
      if (copied.empty() || found == marks.end()) continue;
      const Mark& mark = *found->second;
      const size_t index = indexes[&mark] = delimiters_.size();
      delimiters_.push_back(
          {at, mark.kind == Mark::Kind::kOpen, index, std::string(copied.In(source))});
      if (mark.partner < 0) continue;
      if (const auto other = indexes.find(&sentence.marks[mark.partner]); other != indexes.end()) {
        delimiters_[index].partner = other->second;
        delimiters_[other->second].partner = index;
      }
    }
  }

  void Run() {
    if (delimiters_.empty()) return;
    // A tag is punctuation to the mark beside it, so one change may call for another.
    for (bool changed = true; changed;) {
      LayOut();
      changed = false;
      for (size_t i = 0; i < delimiters_.size(); ++i) {
        const size_t partner = delimiters_[i].partner;
        if (partner <= i || delimiters_[i].is_tag() || (Parses(i) && Parses(partner))) continue;
        Respell(delimiters_[i], delimiters_[partner]);
        changed = true;
      }
    }
    for (size_t i = 0; i < delimiters_.size(); ++i) {
      if (delimiters_[i].partner == i && !Parses(i)) SetApart(i);
    }
    for (Delimiter& delimiter : delimiters_) {
      Fragment& fragment = rendering_.fragments[delimiter.fragment];
      if (delimiter.text != fragment.copied.In(source_)) fragment = {std::move(delimiter.text)};
    }
  }

 private:
  struct Delimiter {
    size_t fragment = 0;
    bool opens = false;
    size_t partner = 0;  // Itself, if that is in another sentence.
    std::string text;
    Range range;  // In `line_`.

    bool is_tag() const { return text[0] == '<'; }
  };

  // Writes the sentence among its neighbours, with a stop for each sign that is escaped or code.
  void LayOut() {
    const size_t begin = sentence_.source.begin;
    line_ = absl::StrCat(" ", Range{begin - std::min(begin, kReach), begin}.In(source_));
    if (line_ == " \uFEFF") line_ = " ";
    auto next = delimiters_.begin();
    for (size_t at = 0; at < rendering_.fragments.size(); ++at) {
      const size_t size = line_.size();
      if (next != delimiters_.end() && next->fragment == at) {
        line_ += next->text;
        (next++)->range = {size, line_.size()};
        continue;
      }
      const Fragment& fragment = rendering_.fragments[at];
      absl::StrAppend(&line_, fragment.text, fragment.copied.In(source_));
      std::ranges::replace_if(line_.begin() + size, line_.end(), IsDelimiter, '.');
    }
    constexpr size_t kAhead = 8;  // A run and a character.
    absl::StrAppend(&line_, source_.substr(rendering_.source_end, kAhead), " ");
  }

  bool Touch(size_t first, size_t second) const {
    return first < second && second < delimiters_.size() &&
           delimiters_[first].range.end == delimiters_[second].range.begin;
  }

  bool Parses(size_t index) const {
    const Delimiter& delimiter = delimiters_[index];
    const char c = line_[delimiter.range.begin];
    Range run = delimiter.range;
    while (run.size() <= kBoth && line_[run.begin - 1] == c) --run.begin;
    while (run.size() <= kBoth && line_[run.end] == c) ++run.end;
    // Marks that touch are one run, which is sure to come apart only if it opens or closes both.
    if (run.size() != delimiter.range.size() && run.size() != kBoth) return false;
    for (const size_t other : {index - 1, index + 1}) {
      if (Touch(std::min(index, other), std::max(index, other)) &&
          line_[delimiters_[other].range.begin] == c &&
          (delimiters_[other].opens != delimiter.opens ||
           delimiters_[other].range.size() == delimiter.range.size())) {
        return false;
      }
    }
    const Flanking flanking = FlankingOf(c, CharBefore(line_, run.begin), CharAt(line_, run.end));
    if (!delimiter.opens) return flanking.can_close;
    const Range before = {run.begin - std::min(run.begin, kReach), run.begin};
    return flanking.can_open &&
           !(flanking.can_close && LeavesOpen(before.In(line_), run.In(line_)));
  }

  static void Respell(Delimiter& open, Delimiter& close) {
    if (open.text[0] == '_') {
      open.text = close.text = std::string(open.text.size(), '*');
      return;
    }
    const char* name = open.text == "~~" ? "del" : open.text == "*" ? "em" : "strong";
    open.text = absl::StrCat("<", name, ">");
    close.text = absl::StrCat("</", name, ">");
  }

  // The space goes outside all the marks that open, or close, together.
  void SetApart(size_t index) {
    const bool opens = delimiters_[index].opens;
    const size_t outer = opens ? index - 1 : index + 1;
    if (Touch(std::min(index, outer), std::max(index, outer)) &&
        delimiters_[outer].opens == opens) {
      return;
    }
    const Range range = delimiters_[index].range;
    if (IsSpace(opens ? CharBefore(line_, range.begin) : CharAt(line_, range.end))) return;
    std::string& text = delimiters_[index].text;
    text.insert(opens ? 0 : text.size(), " ");
  }

  const Sentence& sentence_;
  const std::string_view source_;
  Rendering& rendering_;
  std::vector<Delimiter> delimiters_;  // In the order in which they are written.
  std::string line_;
};

}  // namespace

Flanking FlankingOf(char delimiter, char32_t before, char32_t after) {
  const auto flanks = [](char32_t inner, char32_t outer) {
    return !IsSpace(inner) &&
           (!IsFlankingPunctuation(inner) || IsSpace(outer) || IsFlankingPunctuation(outer));
  };
  const bool left = flanks(after, before);
  const bool right = flanks(before, after);
  return {left && (delimiter != '_' || !right || IsFlankingPunctuation(before)),
          right && (delimiter != '_' || !left || IsFlankingPunctuation(after))};
}

void ShiftEmphasis(std::string_view source, const Draft& draft, Placement& placement) {
  std::vector<PlacedMark>& marks = placement.marks;
  for (size_t i = 0; i < marks.size(); ++i) {
    if (!IsEmphasis(*marks[i].mark, source)) continue;
    const bool opens = marks[i].mark->kind == Mark::Kind::kOpen;
    const size_t from = marks[i].boundary;
    const size_t inner = opens ? i + 1 : i - 1;
    const bool has_inner = inner < marks.size();
    if (has_inner && marks[inner].boundary == from &&
        marks[inner].mark->kind == Mark::Kind::kSpace) {
      std::swap(marks[i], marks[inner]);  // A no-break space goes outside.
      continue;
    }
    if (from == 0 || from == draft.size() || !draft[from].space.empty() ||
        IsSign(draft[opens ? from - 1 : from])) {
      continue;
    }
    // It passes no other mark, and keeps a word.
    const size_t limit = has_inner ? marks[inner].boundary : opens ? draft.size() : 0;
    size_t to = from;
    while (to != limit && IsSign(draft[opens ? to : to - 1])) to = opens ? to + 1 : to - 1;
    if (to != limit) marks[i].boundary = to;
  }
}

void RespellEmphasis(const Sentence& sentence, std::string_view source, Rendering& rendering) {
  Respeller(sentence, source, rendering).Run();
}

}  // namespace tercuman::text
