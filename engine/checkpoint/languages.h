#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tercuman {

// The form in which languages are compared, and in which a Direction holds them: DE, de-DE, de_DE,
// deu and ger all give "de". The region is dropped. The script stays if it is not the language's
// usual one, so zh-CN gives "zh" and zh-TW gives "zh-hant". Nothing if `tag` is not a BCP 47 tag
// with a language of two or three letters. Thread-safe, and quick for input of any size.
std::optional<std::string> NormalizeLanguage(std::string_view tag);

// That form with the tag's region kept: "pt-br" for pt_BR, and "fa-af" for Dari's prs. Nothing if
// the tag has no region.
std::optional<std::string> RegionalLanguage(std::string_view tag);

}  // namespace tercuman
