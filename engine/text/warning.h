#pragma once

#include <bitset>
#include <cstddef>

namespace tercuman {

// What is still doubtful about a sentence after repair.
enum class Warning {
  kCut,            // It reached the caller's `max_tokens`.
  kUntranslated,   // It is still in the source language.
  kRepetition,     // The model looped. With kUntranslated, the source is given in its place.
  kOmission,       // Part of it, or all, seems to be missing.
  kSpanMisplaced,  // A protected span is there, but we placed it because the model did not.
  kNumberChanged,  // A number of the source is not in it.
  kLetterMissing,  // The model needed a letter that it cannot write.
  kTagMisplaced,   // A pair of tags is there, but around no words.
};
inline constexpr size_t kWarningKinds = 8;

class WarningSet {
 public:
  void Add(Warning warning) { bits_.set(static_cast<size_t>(warning)); }
  void Add(WarningSet other) { bits_ |= other.bits_; }
  bool Has(Warning warning) const { return bits_.test(static_cast<size_t>(warning)); }
  bool empty() const { return bits_.none(); }

  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (size_t kind = 0; kind < kWarningKinds; ++kind) {
      if (bits_.test(kind)) visit(static_cast<Warning>(kind));
    }
  }

 private:
  std::bitset<kWarningKinds> bits_;
};

}  // namespace tercuman
