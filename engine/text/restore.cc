#include "engine/text/restore.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "engine/text/numbers.h"

namespace tercuman::text {
namespace {

using Role = PromptWord::Role;

bool IsLabel(std::string_view word) {
  return word.size() >= 2 && word[0] == 'X' && SkipWhile(word, 1, IsDigit) == word.size();
}

class Restorer {
 public:
  Restorer(const Sentence& sentence, const Prompt& prompt, Languages languages, Draft& draft)
      : sentence_(sentence), prompt_(prompt), languages_(languages), draft_(draft) {}

  WarningSet Run(bool cut) {
    std::vector<const PromptWord*> lost;
    bool has_stand_ins = false;
    for (const PromptWord& word : prompt_.words) {
      if (word.role == Role::kPlain) continue;
      has_stand_ins |= word.role != Role::kTerm;
      if (!(word.role == Role::kTerm ? FindTerm(word) : FindStandIn(word))) lost.push_back(&word);
    }
    if (has_stand_ins) DropInventedLabels();
    if (!cut) {
      for (const PromptWord* word : lost) Insert(*word);
    }
    if (has_stand_ins) {
      KeepOrder();
      SpaceSpans();
    }
    Shout();
    return faults_;
  }

 private:
  Draft WordsFor(const PromptWord& word) const {
    Draft words = FixedWords(sentence_, word.source);
    if (word.role == Role::kNumber) words[0].text = LocalizeNumber(words[0].text, languages_);
    return words;
  }

  // Keeps the copy that attends most to the stand-in, and drops any others.
  bool FindStandIn(const PromptWord& word) {
    const auto is_copy = [&](const Word& other) {
      const std::string_view shown = prompt_.Shown(word);
      // Left alone, the "1" of "X1" would be a number that the source never gave.
      const bool is_its_digits = IsLabel(shown) && other.text == shown.substr(1) &&
                                 other.ShareIn(word.source) > kBelongs &&
                                 !absl::StrContains(sentence_.text, other.text);
      return !other.fixed && (is_its_digits || absl::EqualsIgnoreCase(other.text, shown));
    };
    const auto best = std::ranges::max_element(draft_, {}, [&](const Word& other) {
      return is_copy(other) ? other.ShareIn(word.source) : -1;
    });
    if (best == draft_.end() || !is_copy(*best)) return false;
    ReplaceWords(draft_, Range{0, 1}.Shifted(best - draft_.begin()), WordsFor(word));
    Drop(is_copy);
    return true;
  }

  void DropInventedLabels() {
    Drop([&](const Word& word) {
      return !word.fixed && (word.text == "X" || IsLabel(word.text)) &&
             !absl::StrContains(sentence_.text, word.text);
    });
  }

  template <typename Predicate>
  void Drop(Predicate unwanted) {
    for (size_t at = draft_.size(); at-- > 0;) {
      if (!unwanted(draft_[at])) continue;
      ReplaceWords(draft_, {at, at + 1}, {});
      faults_.Add(Warning::kSpanMisplaced);
    }
  }

  // The model may have given the term an ending, which it keeps.
  bool FindTerm(const PromptWord& word) {
    Draft term = WordsFor(word);
    const auto lower = [&](const Word& one) { return ToLower(one.text, languages_.target); };
    std::optional<size_t> best;
    float best_share = -1;
    for (size_t at = 0; at + term.size() <= draft_.size(); ++at) {
      const float share = draft_[at].ShareIn(word.source);
      bool equal = share > best_share;
      for (size_t i = 0; equal && i < term.size(); ++i) {
        const Word& other = draft_[at + i];
        const bool inflected =
            i + 1 == term.size() && share > kBelongs && other.text.starts_with(term[i].text);
        equal = !other.fixed && (inflected || lower(other) == lower(term[i]));
      }
      if (!equal) continue;
      best = at;
      best_share = share;
    }
    if (!best) return false;
    const Range run = Range{0, term.size()}.Shifted(*best);
    if (const std::string& last = draft_[run.end - 1].text; last.starts_with(term.back().text)) {
      term.back().text = last;
    }
    ReplaceWords(draft_, run, std::move(term));
    return true;
  }

  void Insert(const PromptWord& word) {
    if (word.role == Role::kNumber) {
      faults_.Add(Warning::kNumberChanged);
      return;
    }
    // A term goes in place of the model's own word for it. A span displaces nothing.
    Range run = word.role == Role::kTerm ? FreeRunFor(draft_, word.source) : Range{};
    if (run.empty()) {
      run = Range{}.Shifted(BoundaryFor(draft_, word.source));
      faults_.Add(Warning::kSpanMisplaced);
    }
    ReplaceWords(draft_, run, WordsFor(word));
  }

  // "%s" and "%d" are filled in by position, so swapping them would break the caller's program.
  void KeepOrder() {
    std::vector<Link*> places;
    std::vector<Link> links;
    for (Word& word : draft_) {
      if (const Span* span = SpanOf(sentence_, word); span == nullptr || !span->ordered) continue;
      places.push_back(word.links.data());
      links.push_back(word.links[0]);
    }
    const auto offset = [](const Link& link) { return link.source.begin; };
    if (std::ranges::is_sorted(links, {}, offset)) return;
    faults_.Add(Warning::kSpanMisplaced);
    std::ranges::sort(links, {}, offset);
    for (size_t i = 0; i < links.size(); ++i) *places[i] = links[i];
  }

  // Whether the two stood side by side in the source with no space, as in "{size}px".
  bool TouchedInSource(const Word& left, const Word& right) const {
    const std::string_view text = sentence_.text;
    if (left.is_object() && right.is_object()) {
      return left.links[0].source.end == right.links[0].source.begin;
    }
    if (left.is_object() && SpanOf(sentence_, left)->kind == Span::Kind::kAmount) return false;
    const Range span = (left.is_object() ? left : right).links[0].source;
    const Range touched = left.is_object()
                              ? Range{span.end, SkipWhile(text, span.end, IsWordChar)}
                              : Range{SkipBackWhile(text, span.begin, IsWordChar), span.begin};
    const Word& word = left.is_object() ? right : left;
    return !touched.empty() && (word.text == touched.In(text) || word.ShareIn(touched) > kBelongs);
  }

  void SpaceSpans() {
    for (size_t at = 1; at < draft_.size(); ++at) {
      const Word& left = draft_[at - 1];
      Word& right = draft_[at];
      if (!left.is_object() && !right.is_object()) continue;
      if (left.is_spaced() && right.is_spaced()) {
        right.space = TouchedInSource(left, right) ? "" : " ";
      } else if (left.is_object() && SpanOf(sentence_, left)->kind == Span::Kind::kAddress &&
                 right.space.empty() && right.text == "-" && at + 1 < draft_.size() &&
                 draft_[at + 1].space.empty() &&
                 CharAt(sentence_.text, left.links[0].source.end) != '-') {
        ReplaceWords(draft_, {at, at + 1}, {});  // A compound would run on from the address.
      }
    }
  }

  void Shout() {
    Range shouted;
    for (size_t at = 0; at <= prompt_.words.size(); ++at) {
      const PromptWord* word = at < prompt_.words.size() ? &prompt_.words[at] : nullptr;
      if (word != nullptr && word->shouted) {
        shouted = {shouted.empty() ? word->source.begin : shouted.begin, word->source.end};
      } else if (!shouted.empty() &&
                 (word == nullptr || HasAny(word->source.In(sentence_.text), IsLower))) {
        for (Word& other : draft_) {
          if (other.fixed || !(prompt_.all_shouted || other.ShareIn(shouted) > 0.5F)) continue;
          other.text = ToUpper(other.text, languages_.target);
        }
        shouted = {};
      }
    }
  }

  const Sentence& sentence_;
  const Prompt& prompt_;
  const Languages languages_;
  Draft& draft_;
  WarningSet faults_;
};

}  // namespace

WarningSet Restore(const Sentence& sentence, const Prompt& prompt, Languages languages, bool cut,
                   Draft& draft) {
  return Restorer(sentence, prompt, languages, draft).Run(cut);
}

}  // namespace tercuman::text
