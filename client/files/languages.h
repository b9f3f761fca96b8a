#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Languages and their plurals. A tag may be written as in BCP 47 or as in POSIX ("pt_BR").
namespace tercuman::client::files {

// Whether `tag` names a language, and not that of `target`. Regions and scripts do not count,
// but simplified and traditional Chinese are two.
bool IsOtherLanguage(std::string_view tag, std::string_view target);

// Whether it is a two-letter language that ICU knows, perhaps with a script or a region.
bool IsLanguageTag(std::string_view name);

// "pt-BR" and "pt_BR", for "PT-br".
std::string Bcp47Tag(std::string_view tag);
std::string PosixTag(std::string_view tag);

// CLDR's plural categories, in its order.
inline constexpr std::string_view kCategories[] = {"zero", "one", "two", "few", "many", "other"};

struct PluralForm {
  std::string name;
  std::vector<int> numbers;  // Those of 1 to 1,000 that take it, and then 0. There may be none.

  bool operator==(const PluralForm&) const = default;
};

using PluralForms = std::vector<PluralForm>;

// In CLDR's order. The language "" has the forms of English.
PluralForms FormsOfLanguage(std::string_view language, bool ordinal = false);

// The forms, named "0", "1" and so on, of gettext's "nplurals=2; plural=n != 1;". Nothing if that
// is not what `header` is.
std::optional<PluralForms> FormsOfGettextHeader(std::string_view header);

// One that divides whole numbers as CLDR does. Empty if we know none.
std::string GettextHeaderOfLanguage(std::string_view language);

}  // namespace tercuman::client::files
