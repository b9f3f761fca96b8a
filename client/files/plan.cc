#include "client/files/plan.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/files/languages.h"
#include "engine/base/status_macros.h"
#include "engine/text/unicode.h"

namespace tercuman::client::files {
namespace {

namespace fs = std::filesystem;

// What we have not seen of a file, as when we may not read it, counts as text.
bool HoldsText(const std::string& path) {
  const std::string head = PeekAtFile(path);
  std::error_code absent;
  const auto size = fs::file_size(path, absent);
  return !absl::StripAsciiWhitespace(head).empty() ||
         (path != "-" && !absent && size > head.size());
}

bool IsWanted(const fs::path& file, const FileFormat& format, const PlanOptions& options) {
  // Android's tools take this name for translatable="false" on all that the file holds.
  if (format.name == "android" && file.filename().string().starts_with("donottranslate"))
    return false;
  return options.format.empty() || format.name == options.format;
}

Task MakeTask(std::string input, std::string output, const FileFormat& format,
              const PlanOptions& options) {
  const bool merges = format.kind == FileFormat::Kind::kCatalogue && !options.in_place &&
                      !options.overwrite && HoldsText(output);
  return {std::move(input), std::move(output), &format, merges};
}

// Files of these kinds would not survive being translated line by line.
bool HasUnreadSyntax(const fs::path& file) {
  return text::IsListed(
      " .csv .tsv .yaml .yml .toml .ini .properties .strings .stringsdict .xcstrings .resx .ts"
      " .ftl .jsonl .ass .ssa .sbv .ttml .rst .tex .rtf .svg .tmx .docx .xlsx .pptx .odt .epub"
      " .pdf ",
      absl::AsciiStrToLower(file.extension().string()));
}

absl::StatusOr<Plan> PlanFile(const PlanOptions& options) {
  if (options.format.empty() && HasUnreadSyntax(options.input)) {
    return absl::InvalidArgumentError(
        absl::StrCat(options.input,
                     ": This format is not supported, and its syntax would be lost. To "
                     "translate each line as text all the same, give --format plain."));
  }
  const FileFormat* format =
      options.format.empty() ? FormatOfFile(options.input) : FormatNamed(options.format);
  const std::string read = options.input == "-" ? "/dev/stdin" : options.input;
  const std::string written = options.output == "-" ? "/dev/stdout" : options.output;
  std::error_code absent;
  if (!options.in_place && fs::is_regular_file(read, absent) &&
      fs::equivalent(read, written, absent)) {
    return absl::InvalidArgumentError(
        "The output is the input file. To replace it, give --input FILE --in-place.");
  }
  return Plan{{MakeTask(options.input, options.in_place ? options.input : options.output,
                        *(format != nullptr ? format : FormatNamed("plain")), options)}};
}

// Beside an output folder such as site/de, site/fr is an output too.
bool IsOtherOutput(const fs::path& path, const fs::path& output, std::string_view source_language) {
  const std::string name = path.filename().string();
  if (!IsLanguageTag(name) || !IsOtherLanguage(name, source_language)) return false;
  std::error_code absent;
  const fs::path place = fs::absolute(output / "", absent).lexically_normal().parent_path();
  return IsLanguageTag(place.filename().string()) && fs::is_directory(path, absent) &&
         fs::equivalent(path.parent_path(), place.parent_path(), absent);
}

// In order, without what is hidden and without what outputs hold. Links to folders are not
// followed.
absl::StatusOr<std::vector<fs::path>> ListFiles(const fs::path& folder, const fs::path& output,
                                                std::string_view source_language) {
  std::vector<fs::path> files;
  std::error_code error;
  fs::path last = folder;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code absent;
    last = entry->path();
    if (last.filename().string().starts_with('.') || fs::equivalent(last, output, absent)) {
      entry.disable_recursion_pending();
    } else if (IsOtherOutput(last, output, source_language)) {
      entry.disable_recursion_pending();
      files.push_back(last);  // It has no format, so the user hears that it was skipped.
    } else if (entry->is_regular_file(absent)) {
      files.push_back(last);
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("Cannot read ", last.string()));
  std::ranges::sort(files);
  return files;
}

absl::StatusOr<Plan> PlanFolder(const PlanOptions& options) {
  std::error_code absent;
  const fs::path root = options.in_place ? options.input : options.output;
  if (root == "-" || (fs::exists(root, absent) && !fs::is_directory(root, absent))) {
    return absl::InvalidArgumentError(
        absl::StrCat(options.input, ": Is a directory, so give one as --output too."));
  }
  TERCUMAN_ASSIGN_OR_RETURN(const std::vector<fs::path> files,
                            ListFiles(options.input, root, options.from));
  std::set<fs::path> inputs;
  std::set<fs::path> outputs;
  for (const fs::path& file : files) inputs.insert(fs::weakly_canonical(file, absent));

  Plan plan = {.is_folder = true};
  for (const fs::path& file : files) {
    const FileFormat* format = FormatOfFile(file);
    if (format == nullptr || !IsWanted(file, *format, options)) {
      plan.unknown.push_back(file);
      continue;
    }
    fs::path output = options.in_place ? file : root / file.lexically_relative(options.input);
    if (!options.in_place && absl::EqualsIgnoreCase(file.extension().string(), ".pot")) {
      output.replace_extension(".po");
    }
    const fs::path place = fs::weakly_canonical(output, absent);
    if (!options.in_place && inputs.contains(place)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "The output ", output.string(), " is an input file. To replace those, give --in-place."));
    }
    if (!absent && !outputs.insert(place).second) {
      if (options.in_place) continue;  // A link to a file that is already listed.
      return absl::InvalidArgumentError(
          absl::StrCat("Two input files would be written to ", output.string(), "."));
    }
    Task task = MakeTask(file, output, *format, options);
    if (!task.merges && !options.in_place && !options.overwrite && HoldsText(task.output)) {
      plan.kept.push_back(task.output);
    } else {
      plan.tasks.push_back(std::move(task));
    }
  }
  if (plan.tasks.empty() && plan.kept.empty()) {
    return absl::NotFoundError(absl::StrCat(options.input, " holds no file to translate."));
  }
  return plan;
}

}  // namespace

absl::StatusOr<Plan> MakePlan(const PlanOptions& options) {
  std::error_code absent;
  const bool is_folder = options.input != "-" && fs::is_directory(options.input, absent);
  return is_folder ? PlanFolder(options) : PlanFile(options);
}

}  // namespace tercuman::client::files
