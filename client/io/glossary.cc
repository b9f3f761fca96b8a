#include "client/io/glossary.h"

#include <unicode/uloc.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/io/delimited.h"
#include "client/io/line_reader.h"

namespace tercuman::client {
namespace {

// A header may follow a title of this many rows.
constexpr size_t kHeaderRows = 10;

struct Columns {
  size_t source = 0;
  size_t target = 1;
  bool named = false;
};

std::string_view FirstPart(std::string_view text, std::string_view separators) {
  return text.substr(0, text.find_first_of(separators));
}

std::string EnglishName(std::string_view language) {
  std::array<UChar, 64> name;
  UErrorCode error = U_ZERO_ERROR;
  const int size = uloc_getDisplayLanguage(std::string(language).c_str(), "en", name.data(),
                                           name.size(), &error);
  return U_SUCCESS(error) ? std::string(name.begin(), name.begin() + size) : "";
}

// The column whose heading is `role` ("Source term"), or the language's tag or name ("de-DE").
std::optional<size_t> FindColumn(const Row& row, std::string_view role, std::string_view tag) {
  const std::string_view language = FirstPart(tag, "-_");
  const auto find = [&](std::string_view name, std::string_view separators) {
    return std::ranges::find_if(row.cells, [&](std::string_view cell) {
      return !name.empty() && absl::EqualsIgnoreCase(FirstPart(cell, separators), name);
    });
  };
  for (const auto found :
       {find(tag, ""), find(language, "-_"), find(EnglishName(language), " "), find(role, " _-")}) {
    if (found != row.cells.end()) return found - row.cells.begin();
  }
  return std::nullopt;
}

std::optional<Columns> ReadHeader(const Row& row, std::string_view from, std::string_view to) {
  const std::optional<size_t> target = FindColumn(row, "target", to);
  std::optional<size_t> source = FindColumn(row, "source", from);
  if (!source && target && from.empty() && row.cells.size() == 2) source = 1 - *target;
  if (!source || !target || source == target) return std::nullopt;
  return Columns{*source, *target, true};
}

// Whether each cell is a code of ISO 639-1.
bool IsLanguageCodes(const Row& row) {
  return row.cells.size() > 1 &&
         std::ranges::all_of(row.cells,
                             [](std::string_view cell) {
                               const std::string code =
                                   absl::AsciiStrToLower(FirstPart(cell, "-_"));
                               return code.size() == 2 && EnglishName(code) != code;
                             }) &&
         row.cells[0] != row.cells[1];
}

}  // namespace

absl::StatusOr<Glossary> ReadGlossary(const std::string& path, const std::string& encoding,
                                      std::string_view from, std::string_view to) {
  if (absl::EqualsIgnoreCase(from, "auto")) from = "";
  const absl::StatusOr<std::string> text = ReadWhole(path, encoding);
  if (!text.ok()) {
    return absl::Status(
        text.status().code(),
        absl::StrReplaceAll(text.status().message(), {{"--encoding", "--glossary-encoding"}}));
  }
  const std::vector<Row> all = ReadRows(*text);
  const auto mistake = [&](const Row& row, const auto&... words) {
    return absl::InvalidArgumentError(absl::StrCat(path, ":", row.line, ": ", words...));
  };

  std::span<const Row> rows = all;
  Columns columns;
  // Only a title, which leaves the second column empty, may stand above the header.
  for (size_t i = 0; i < std::min(all.size(), kHeaderRows); ++i) {
    if (const std::optional<Columns> header = ReadHeader(all[i], from, to)) {
      columns = *header;
      rows = rows.subspan(i + 1);
      break;
    }
    if (IsLanguageCodes(all[i])) {
      return mistake(all[i], "The header has no columns for ", from.empty() ? "the source" : from,
                     " and ", to, ".");
    }
    if (all[i].cells.size() > 1 && !all[i].cells[0].starts_with('#')) break;
  }

  Glossary glossary;
  std::map<std::string, std::pair<std::string, int64_t>> seen;  // Its target and line, by source.
  for (const Row& row : rows) {
    if (row.cells.size() == 1 && row.cells[0].starts_with('#')) continue;
    if (!columns.named && row.cells.size() > 2) {
      return mistake(row, "There are ", row.cells.size(),
                     " columns. Keep two, or name two source and target in a first row.");
    }
    const auto cell = [&](size_t i) { return i < row.cells.size() ? row.cells[i] : ""; };
    const std::string source = absl::StrReplaceAll(cell(columns.source), {{"\u00A0", " "}});
    const std::string target = cell(columns.target);
    if (source.empty() || target.empty()) {
      // A table of many languages has gaps.
      if (columns.named && row.cells.size() > 2) continue;
      return mistake(row,
                     "A row needs a source and a target term, with a tab, a comma or a "
                     "semicolon between them.");
    }
    const auto [first, is_new] = seen.try_emplace(source, target, row.line);
    if (is_new) glossary.emplace_back(source, target);
    if (first->second.first != target) {
      return mistake(row, "Line ", first->second.second, " gives this term another translation.");
    }
  }
  if (glossary.empty()) return absl::InvalidArgumentError(path + " has no terms.");
  return glossary;
}

}  // namespace tercuman::client
