#pragma once

#include <vector>

#include "engine/decode.h"
#include "engine/text/draft.h"
#include "engine/text/prompt.h"
#include "engine/text/warning.h"
#include "engine/translator.h"

namespace tercuman {

// One way to decode. The default is the caller's, and each member departs from it.
struct Tactic {
  text::Disguise disguise;
  bool ban_unknown = false;
  bool ban_repeats = false;
  bool ban_copying = false;
};

// One translation of part of a sentence, and what is wrong with it.
struct Candidate {
  text::Draft draft;
  WarningSet faults;
  bool usable = true;     // If not, it is empty or a loop.
  bool invented = false;  // It is about something else.
  std::vector<size_t> lost_numbers;

  double log_probability = 0;
  int64_t scored_tokens = 0;  // Those that `log_probability` is summed over.
  int64_t source_tokens = 0;
  int64_t target_tokens = 0;
};

// Whether the caller has left the length to us, and with it the freedom to decode again.
inline bool MayRepair(const Decoding& decoding) {
  return decoding.max_tokens == 0 && decoding.min_tokens == 0;
}

// Part of a sentence on its way through the model once.
class Attempt {
 public:
  // The request and the sentence must outlive it.
  Attempt(const Request& request, const text::Sentence& sentence, text::Range range, Tactic tactic);

  // Makes the translation begin with `prefix`. `source` is the text that the sentence is from.
  void Force(std::string_view prefix, std::string_view source);
  bool is_forced() const { return !prefix_.text.empty(); }

  // Whether the model can be trusted with this much at once.
  bool IsShortEnough() const;

  // Whether it can be given this much at all.
  bool Fits() const;

  Decode MakeDecode() const;
  Candidate Judge(const Decoded& decoded) const;

  const Tactic& tactic() const { return tactic_; }

 private:
  const Direction& direction() const { return request_->model->directions[request_->direction]; }
  text::Languages languages() const {
    return {direction().source_language, direction().target_language};
  }
  bool NeedsAlignment() const;
  std::vector<int32_t> CopiedTokens() const;

  const Request* request_;
  const text::Sentence* sentence_;
  text::Range range_;
  Tactic tactic_;
  text::Prompt prompt_;
  std::vector<Token> tokens_;
  DecodedText prefix_;  // With the prompt's stand-ins.
};

}  // namespace tercuman
