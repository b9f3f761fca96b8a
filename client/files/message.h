#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "client/files/codes.h"
#include "client/files/languages.h"

// Translates the strings of a program's interface, with their codes, accelerators and plurals.
namespace tercuman::client::files {

// A message's forms, by CLDR category.
using SourceForms = std::map<std::string, std::string, std::less<>>;

// The model sees it in place of a message's count, so that the words around it agree with it.
struct Sample {
  int number = 0;
  std::string counted;  // The words after the count, as " new files", if those tell which it is.
};

class MessageTranslator {
 public:
  MessageTranslator(std::string_view from, std::string_view to);

  const PluralForms& source_forms(bool ordinal = false) const { return source_[ordinal]; }
  const PluralForms& target_forms(bool ordinal = false) const { return target_[ordinal]; }

  std::string Translate(Desk& desk, std::string_view message, Dialect dialect,
                        const std::optional<Sample>& sample = {}) const;

  // Which of `source`, which is not empty, to translate for a form of the target, and with which
  // sample.
  struct Choice {
    std::string category;
    std::optional<Sample> sample;
  };
  Choice Choose(const PluralForm& form, const SourceForms& source, bool ordinal = false) const;

 private:
  PluralForms source_[2];
  PluralForms target_[2];
};

// A message that has no plural or select argument.
std::string TranslateSimple(Desk& desk, std::string_view message, Dialect dialect,
                            const std::optional<Sample>& sample);

std::string TranslateIcu(Desk& desk, const MessageTranslator& translator, std::string_view message,
                         Dialect dialect, const std::optional<Sample>& sample);

}  // namespace tercuman::client::files
