#include "client/eval/test_set.h"

#include <unicode/normalizer2.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/eval/tokenizer.h"
#include "client/io/line_reader.h"
#include "client/io/terminal.h"
#include "engine/base/status_macros.h"

namespace tercuman::client {
namespace {

bool IsBlank(const std::string& line) { return VisibleCharacters(line).empty(); }

// In a file that has line feeds, a stray carriage return ends no line: the other files have none.
Lines SplitLines(std::string_view text) {
  Lines lines = absl::StrSplit(text, absl::StrContains(text, '\n') ? '\n' : '\r');
  if (lines.back().empty()) lines.pop_back();
  for (std::string& line : lines) {
    while (line.ends_with('\r')) line.pop_back();
    std::ranges::replace(line, '\r', ' ');
  }
  return lines;
}

// Normalizing them would give other scores than sacreBLEU's.
void WarnOfDecomposedLetters(const std::string& path, const Lines& lines) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2& nfc = *icu::Normalizer2::getNFCInstance(error);
  const auto found = std::ranges::find_if_not(
      lines, [&](const std::string& line) { return nfc.isNormalizedUTF8(line, error) != 0; });
  if (found == lines.end()) return;
  Say(absl::StrCat(path, ":", found - lines.begin() + 1,
                   ": warning: This is not in Unicode's form NFC. An accent that is apart from its "
                   "letter does not match one that is joined to it."));
}

std::string Describe(const TestSet::value_type& file) {
  const auto& [path, lines] = file;
  const auto blank = std::ranges::count_if(lines, IsBlank);
  return absl::StrCat(path, " has ", lines.size(), lines.size() == 1 ? " line" : " lines",
                      blank > 0 ? absl::StrCat(" (", blank, " blank)") : "");
}

}  // namespace

absl::StatusOr<TestSet> ReadTestSet(const std::vector<std::string>& paths,
                                    const std::string& encoding) {
  TestSet files;
  for (const std::string& path : paths) {
    if (files.contains(path)) continue;
    TERCUMAN_ASSIGN_OR_RETURN(const std::string text, ReadWhole(path, encoding));
    if (text.empty()) return absl::InvalidArgumentError(absl::StrCat(path, " is empty."));
    WarnOfDecomposedLetters(path, files[path] = SplitLines(text));
  }
  const auto& shortest =
      *std::ranges::min_element(files, {}, [](const auto& file) { return file.second.size(); });
  const size_t size = shortest.second.size();
  for (auto& file : files) {
    Lines& lines = file.second;
    if (!std::all_of(lines.begin() + size, lines.end(), IsBlank)) {
      return absl::InvalidArgumentError(
          absl::StrCat(Describe(file), ", but ", Describe(shortest),
                       ". The files must answer each other line by line."));
    }
    lines.resize(size);
  }
  return files;
}

}  // namespace tercuman::client
