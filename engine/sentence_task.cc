#include "engine/sentence_task.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/text/lexicon.h"

namespace tercuman {
namespace {

// Together these bound a sentence's cost at 12 times that of one with no fault.
constexpr int kMostAttempts = 3;
constexpr int kDeepestRepair = 3;

// Lower is better. A loop is worse than any sum of other faults.
int Badness(const Candidate& candidate) {
  // By Warning.
  constexpr int kWeights[kWarningKinds] = {0, 16, 3, 4, 6, 5, 2, 2};
  int badness = (candidate.usable ? 0 : 1000) + static_cast<int>(candidate.lost_numbers.size());
  if (candidate.invented) badness += 100;
  candidate.faults.ForEach([&](Warning fault) { badness += kWeights[static_cast<int>(fault)]; });
  return badness;
}

// Changes `tactic` against the candidate's worst fault that has a remedy left.
bool ChooseRemedy(const Candidate& candidate, Tactic& tactic) {
  const auto apply = [&](Warning fault, bool& remedy) {
    return candidate.faults.Has(fault) && !std::exchange(remedy, true);
  };
  if (apply(Warning::kOmission, tactic.disguise.framed) ||
      apply(Warning::kRepetition, tactic.ban_repeats) ||
      apply(Warning::kUntranslated, tactic.ban_copying) ||
      apply(Warning::kSpanMisplaced, tactic.disguise.names) ||
      apply(Warning::kLetterMissing, tactic.ban_unknown)) {
    return true;
  }
  std::ranges::copy(candidate.lost_numbers, std::back_inserter(tactic.disguise.held_numbers));
  return !candidate.lost_numbers.empty();
}

bool EndsClause(const text::Word& word) {
  return text::IsAmong(text::CharAt(word.text, 0), U".,;:。，；：");
}

}  // namespace

std::vector<Decode> SentenceTask::Advance(std::span<const std::shared_ptr<const Decoded>> results) {
  if (round_.empty()) {
    whole_.range = {0, sentence_.text.size()};
    Begin(whole_, {});
  } else {
    const std::vector<Part*> last_round = std::exchange(round_, {});
    for (size_t i = 0; i < last_round.size(); ++i) Accept(*last_round[i], *results[i]);
    repair_decodes_ += std::ssize(round_);
  }
  std::vector<Decode> decodes;
  decodes.reserve(round_.size());
  for (const Part* part : round_) decodes.push_back(part->running->MakeDecode());
  return decodes;
}

void SentenceTask::Begin(Part& part, const Tactic& tactic) {
  if (!text::HasLetter(part.range.In(sentence_.text))) {
    part.best = {text::CopyWords(sentence_, part.range)};
    return;
  }
  Attempt attempt(request_, sentence_, part.range, tactic);
  if (part.range.begin == 0 && !prefix_.empty()) attempt.Force(prefix_, source_);
  // A prefix may reach past the first half, so only a sentence that cannot be run is split.
  if (attempt.is_forced() && attempt.Fits()) return Run(part, std::move(attempt));
  if (!attempt.IsShortEnough() && Split(part, text::Seam::kCharacter, part.depth, tactic)) return;
  if (attempt.Fits()) {
    Run(part, std::move(attempt));
  } else {
    part.best = {.usable = false};
  }
}

void SentenceTask::Run(Part& part, Attempt attempt) {
  part.running = std::make_unique<Attempt>(std::move(attempt));
  round_.push_back(&part);
}

void SentenceTask::Accept(Part& part, const Decoded& decoded) {
  Candidate candidate = part.running->Judge(decoded);
  Tactic tactic = part.running->tactic();
  const bool forced = part.running->is_forced();
  if (&part == &whole_ && part.attempts == 0) {
    for (const Decoded& other : decoded.alternatives) {
      Candidate runner_up = part.running->Judge(other);
      if (runner_up.usable) runners_up_.push_back(std::move(runner_up));
    }
  }
  part.running.reset();
  if (++part.attempts == 1 && part.depth == 0) first_faults_.Add(candidate.faults);
  if (!part.best || Badness(candidate) < Badness(*part.best)) part.best = std::move(candidate);
  const Candidate& best = *part.best;
  if (best.faults.empty() || forced || !MayRepair(request_.decoding)) return;

  if (part.attempts < kMostAttempts && ChooseRemedy(best, tactic)) {
    if (Attempt attempt(request_, sentence_, part.range, tactic); attempt.Fits()) {
      Run(part, std::move(attempt));
      return;
    }
  }
  // Splitting inside a clause costs grammar. It is for when we have no translation, or one in which
  // a compound has left a pair of tags without a word.
  const bool anywhere = !best.usable || best.invented || best.faults.Has(Warning::kTagMisplaced);
  if (part.depth < kDeepestRepair) {
    Split(part, anywhere ? text::Seam::kWord : text::Seam::kConjunction, part.depth + 1,
          {.ban_unknown = tactic.ban_unknown});
  }
}

bool SentenceTask::Split(Part& part, text::Seam worst, int depth, const Tactic& tactic) {
  const std::optional<text::Range> seam =
      text::FindSeam(part.range.In(sentence_.text), direction().source_language, worst);
  if (!seam) return false;
  part.halves.resize(2);
  part.halves[0].range = {part.range.begin, part.range.begin + seam->begin};
  part.halves[1].range = {part.range.begin + seam->end, part.range.end};
  for (Part& half : part.halves) {
    half.depth = depth;
    Begin(half, tactic);
  }
  return true;
}

Candidate SentenceTask::Settle(Part& part) const {
  std::optional<Candidate> own = std::move(part.best);
  if (own && !own->usable && MayRepair(request_.decoding)) {
    const bool looped = own->faults.Has(Warning::kRepetition);
    own = {.draft = text::CopyWords(sentence_, part.range), .source_tokens = own->source_tokens};
    own->faults.Add(Warning::kUntranslated);
    if (looped) own->faults.Add(Warning::kRepetition);
  }
  if (part.halves.empty()) return std::move(own).value_or(Candidate{});
  Candidate joined = Settle(part.halves[0]);
  Join(part, joined, Settle(part.halves[1]));
  if (!own) return joined;
  // Some of it translated is better than none, but a translation in one piece wins a tie.
  const bool is_source = own->scored_tokens == 0;
  return Badness(joined) < Badness(*own) + (is_source ? 1 : 0) ? std::move(joined)
                                                               : *std::move(own);
}

void SentenceTask::Join(const Part& part, Candidate& first, Candidate second) const {
  const text::Range left = part.halves[0].range;
  const text::Range right = part.halves[1].range;
  text::Draft& draft = first.draft;
  // The model took each half for a sentence, and may have given it a full stop and a capital.
  const char32_t last = text::CharBefore(sentence_.text, left.end);
  if (!draft.empty() && draft.back().text == "." && last != '.') {
    draft.pop_back();
  }
  if (!draft.empty() && !EndsClause(draft.back()) && text::IsAmong(last, U",;:")) {
    draft.push_back({"", text::ToUtf8(last), {{{left.end - 1, left.end}, 1}}});
  }
  if (!draft.empty() && !second.draft.empty()) {
    text::Word& word = second.draft.front();
    const std::string_view language = direction().target_language;
    const std::string lower = text::ToLower(word.text, language);
    if (text::IsLower(text::CharAt(sentence_.text, right.begin)) && !word.fixed &&
        word.text != "I" &&
        !text::HasAny(word.text.substr(text::NextChar(word.text, 0)), text::IsUpper) &&
        text::IsCommonWord(lower, language)) {
      word.text = lower;
    }
    const bool touched = left.end == right.begin && !text::IsUnspaced(last);
    word.space = touched || word.text == "," || text::IsUnspaced(text::CharAt(draft.back().text, 0))
                     ? ""
                     : " ";
  }
  std::ranges::move(second.draft, std::back_inserter(draft));
  std::ranges::copy(second.lost_numbers, std::back_inserter(first.lost_numbers));
  first.invented |= second.invented;
  first.faults.Add(second.faults);
  first.log_probability += second.log_probability;
  first.scored_tokens += second.scored_tokens;
  first.source_tokens += second.source_tokens;
  first.target_tokens += second.target_tokens;
}

SentenceResult SentenceTask::ResultOf(const Candidate& candidate, bool align) const {
  SentenceResult result = {text::Render(sentence_, source_, candidate.draft, align),
                           candidate.log_probability, candidate.scored_tokens};
  result.rendering.warnings.Add(candidate.faults);
  return result;
}

SentenceResult SentenceTask::Finish(Usage& usage) {
  const Candidate chosen = Settle(whole_);
  SentenceResult result = ResultOf(chosen, request_.alignments);
  for (const Candidate& other : runners_up_) result.alternatives.push_back(ResultOf(other, false));
  const WarningSet& warnings = result.rendering.warnings;
  warnings.ForEach([&](Warning warning) { ++usage.warned[static_cast<int>(warning)]; });
  first_faults_.ForEach([&](Warning fault) {
    const bool mended = !warnings.Has(fault) && !warnings.Has(Warning::kUntranslated);
    if (mended) ++usage.repaired[static_cast<int>(fault)];
  });
  usage.source_tokens += chosen.source_tokens;
  usage.target_tokens += chosen.target_tokens;
  usage.repair_decodes += repair_decodes_;
  return result;
}

}  // namespace tercuman
