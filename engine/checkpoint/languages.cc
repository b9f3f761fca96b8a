#include "engine/checkpoint/languages.h"

#include <unicode/locid.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace tercuman {
namespace {

constexpr size_t kLongestTag = 64;

std::string LikelyScript(icu::Locale locale) {
  UErrorCode error = U_ZERO_ERROR;
  locale.addLikelySubtags(error);
  const std::string script = locale.getScript();
  return script == "Hang" ? "Kore" : script;  // NLLB has kor_Hang for ordinary Korean.
}

std::optional<icu::Locale> ReadTag(std::string_view tag) {
  if (tag.size() > kLongestTag || tag.find('\0') != tag.npos) return std::nullopt;
  std::string hyphenated(tag);
  std::ranges::replace(hyphenated, '_', '-');

  UErrorCode error = U_ZERO_ERROR;
  icu::Locale locale = icu::Locale::forLanguageTag(hyphenated, error);
  locale.canonicalize(error);
  const std::string_view language = locale.getLanguage();
  if (U_FAILURE(error) || language.size() < 2 || language.size() > 3) return std::nullopt;
  return locale;
}

std::string WithoutRegion(const icu::Locale& locale) {
  std::string language = locale.getLanguage();
  // A bare language does not wait for ICU to load its table of likely scripts.
  if (language == locale.getName()) return language;
  const std::string script = LikelyScript(locale);
  if (script == LikelyScript(icu::Locale(language.c_str()))) return language;
  return absl::AsciiStrToLower(absl::StrCat(language, "-", script));
}

}  // namespace

std::optional<std::string> NormalizeLanguage(std::string_view tag) {
  const std::optional<icu::Locale> locale = ReadTag(tag);
  if (!locale) return std::nullopt;
  return WithoutRegion(*locale);
}

std::optional<std::string> RegionalLanguage(std::string_view tag) {
  const std::optional<icu::Locale> locale = ReadTag(tag);
  if (!locale || *locale->getCountry() == '\0') return std::nullopt;
  return absl::AsciiStrToLower(absl::StrCat(WithoutRegion(*locale), "-", locale->getCountry()));
}

}  // namespace tercuman
