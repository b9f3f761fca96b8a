#include "client/files/lock.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/files/json_tree.h"
#include "client/files/spelling.h"
#include "client/io/output_file.h"
#include "engine/base/status_macros.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

constexpr std::string_view kHeader = "tercuman lock 1";
constexpr std::array<std::string_view, 3> kStateNames = {"machine", "kept", "stale"};

// The name is hidden, so Android's build and our folder runs pass over it. Empty if `output` is no
// file, as a pipe is not.
std::string PathBeside(const std::string& output) {
  std::error_code absent;
  if (output == "-" || !std::filesystem::is_regular_file(output, absent)) return "";
  std::filesystem::path path = output;
  if (std::filesystem::is_symlink(path, absent)) path = std::filesystem::canonical(path, absent);
  return path.replace_filename(absl::StrCat(".", path.filename().string(), ".tercuman-lock"));
}

}  // namespace

uint64_t Fingerprint(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

absl::Status Lock::Load(const std::string& output) {
  static const RE2 fields(R"((machine|kept|stale) ([0-9a-f]{16}) ([0-9a-f]{16}) (".*"))");
  const std::string path = PathBeside(output);
  std::error_code absent;
  if (!std::filesystem::exists(path, absent)) return absl::OkStatus();
  TERCUMAN_ASSIGN_OR_RETURN(const auto input, Input::Open(path, "UTF-8", ""));
  for (bool has_header = false;;) {
    absl::StatusOr<std::optional<Segment>> next = input->NextLine();
    if (absl::IsInvalidArgument(next.status())) {  // Its advice is about the input's encoding.
      return absl::InvalidArgumentError(
          absl::StrCat(path, ": The lock is damaged. Restore it, or delete it."));
    }
    TERCUMAN_ASSIGN_OR_RETURN(const std::optional<Segment> line, std::move(next));
    if (!line) return absl::OkStatus();
    const std::string_view text = absl::StripAsciiWhitespace(line->text);
    if (text.empty()) continue;
    if (!std::exchange(has_header, true)) {
      if (text == kHeader) continue;
      return input->Error(line->line,
                          absl::StrCat("It does not begin with \"", kHeader,
                                       "\". Use the version that wrote it, or delete it."));
    }
    Entry entry;
    std::string_view state, quoted;
    RE2::FullMatch(text, fields, &state, RE2::Hex(&entry.source), RE2::Hex(&entry.translation),
                   &quoted);
    const absl::StatusOr<JsonValue> key = ParseJson(quoted, *input);
    if (!key.ok()) return input->Error(line->line, "This is no entry of a lock. Delete the line.");
    entry.state = static_cast<State>(std::ranges::find(kStateNames, state) - kStateNames.begin());
    loaded_.emplace(key->text, entry);
  }
}

absl::Status Lock::Save(const std::string& output, bool output_was_written) const {
  if (output_was_written ? named_.empty() : !has_stale_) return absl::OkStatus();
  const std::string path = PathBeside(output);
  if (path.empty()) return absl::OkStatus();
  std::string text = absl::StrCat(kHeader, "\n");
  const auto add = [&text](const std::pair<const std::string, Entry>& line) {
    const auto& [key, entry] = line;
    absl::StrAppendFormat(&text, "%s %016x %016x %s\n", kStateNames[static_cast<int>(entry.state)],
                          entry.source, entry.translation, QuoteJson(key));
  };
  if (output_was_written) {
    std::ranges::for_each(named_, add);
  } else {
    std::ranges::for_each(loaded_, add);
  }
  return WriteFile(path, text);
}

Lock::Verdict Lock::Review(const std::string& key, std::string_view source,
                           std::string_view translation) {
  Entry& now = named_[key] = {State::kKept, Fingerprint(source), Fingerprint(translation)};
  const auto [begin, end] = loaded_.equal_range(key);
  if (begin == end) return Verdict::kCurrent;
  const auto fit = [&now](const auto& line) {
    return std::pair(line.second.translation == now.translation, line.second.source == now.source);
  };
  Entry& last = std::ranges::max_element(begin, end, {}, fit)->second;
  const bool is_edited = now.translation != last.translation;
  const bool is_ours = last.state == State::kMachine && !is_edited;
  if (now.source == last.source && (last.state != State::kStale || is_edited)) {
    if (is_ours) now.state = State::kMachine;
    return Verdict::kCurrent;
  }
  if (is_ours) return Verdict::kOutdated;
  now.state = State::kStale;
  last = now;
  has_stale_ = true;
  return Verdict::kStale;
}

void Lock::Record(const std::string& key, std::string_view source, std::string_view translation) {
  named_[key] = {State::kMachine, Fingerprint(source), Fingerprint(translation)};
}

void Lock::Keep(const std::string& key) {
  if (const auto found = loaded_.find(key); found != loaded_.end()) named_.insert(*found);
  named_.insert(loaded_.lower_bound(key + '/'), loaded_.lower_bound(key + char{'/' + 1}));
}

bool Lock::IsUnedited(const std::string& key, std::string_view translation) const {
  const auto [begin, end] = loaded_.equal_range(key);
  return std::any_of(begin, end, [hash = Fingerprint(translation)](const auto& line) {
    return line.second.state == State::kMachine && line.second.translation == hash;
  });
}

}  // namespace tercuman::client::files
