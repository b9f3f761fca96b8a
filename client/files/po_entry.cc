#include "client/files/po_entry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/text_decoder.h"
#include "engine/base/status_macros.h"

namespace tercuman::client::files {
namespace {

constexpr size_t kLineWidth = 79;

std::string Quote(std::string_view text) {
  constexpr std::string_view kPlain = "\"\\\n\r\t\a\b\f\v";
  constexpr std::string_view kEscaped = "\"\\nrtabfv";
  std::string quoted = "\"";
  for (const char c : text) {
    const size_t found = kPlain.find(c);
    if (found != kPlain.npos) quoted += '\\';
    quoted += found == kPlain.npos ? c : kEscaped[found];
  }
  return quoted + '"';
}

// Appends the values of the strings that `rest` consists of. Returns what is wrong, if anything.
std::string_view ReadStrings(std::string_view rest, std::string& value) {
  for (; !rest.empty() && rest[0] != '#'; rest = absl::StripLeadingAsciiWhitespace(rest)) {
    if (rest[0] != '"')
      return "This is not in quotation marks. Inside a string, write them as \\\".";
    size_t end = 1;
    while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
    if (end >= rest.size()) return "A string has no closing quotation mark.";
    std::string part;
    if (!absl::CUnescape(rest.substr(1, end - 1), &part)) return "A backslash begins no escape.";
    value += part;
    rest.remove_prefix(end + 1);
  }
  return "";
}

void AddComment(std::string_view text, const std::string& line, PoEntry& entry) {
  if (absl::ConsumePrefix(&text, "#,")) {
    for (const std::string_view flag : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
      entry.flags.emplace_back(absl::StripAsciiWhitespace(flag));
    }
  } else if (absl::ConsumePrefix(&text, "#|") || absl::ConsumePrefix(&text, "#~|")) {
    entry.previous.emplace_back(text);
  } else {
    (text.starts_with("#.") || text.starts_with("#:") ? entry.comments : entry.notes)
        .push_back(line);
  }
}

}  // namespace

PoField PoField::Of(std::string_view keyword, std::string value) {
  PoField field = {std::move(value)};
  std::string_view rest = field.value;
  const std::string single = absl::StrCat(keyword, " ", Quote(rest));
  if (single.size() <= kLineWidth && rest.find('\n') >= rest.size() - 1) {
    field.lines = {single};
    return field;
  }
  field.lines = {absl::StrCat(keyword, " \"\"")};
  while (!rest.empty()) {
    // After a line end, or else after the last space that fits, or else after the next.
    const std::string_view fits = rest.substr(0, kLineWidth - 4);
    size_t last = fits.find('\n');
    if (last == fits.npos && fits.size() < rest.size()) last = fits.rfind(' ');
    if (last == fits.npos) last = rest.find_first_of(" \n", fits.size());
    const std::string_view part = rest.substr(0, std::min(last, rest.size() - 1) + 1);
    field.lines.push_back(Quote(part));
    rest.remove_prefix(part.size());
  }
  return field;
}

bool PoEntry::HasFlag(std::string_view flag) const {
  return std::ranges::find(flags, flag) != flags.end();
}

bool PoEntry::HasTranslation() const {
  return std::ranges::any_of(targets, [](const PoField& field) { return !field.value.empty(); });
}

std::string PoEntry::Key() const { return context ? context->value + '\4' + id.value : id.value; }

std::string PoEntry::Write(std::string_view newline) const {
  std::string text;
  const auto add = [&](std::string_view start, const std::vector<std::string>& lines) {
    for (const std::string& one : lines) absl::StrAppend(&text, start, one, newline);
  };
  add("", notes);
  add("", comments);
  if (!flags.empty()) add("#, ", {absl::StrJoin(flags, ", ")});
  add(obsolete ? "#~|" : "#|", previous);
  const std::string_view start = obsolete ? "#~ " : "";
  if (context) add(start, context->lines);
  add(start, id.lines);
  if (plural) add(start, plural->lines);
  for (const PoField& target : targets) add(start, target.lines);
  return text;
}

// Takes the keyword off `rest`.
absl::StatusOr<PoField*> PoReader::StartField(std::string_view& rest, int64_t line,
                                              PoEntry& entry) const {
  const std::string_view keyword = absl::StripAsciiWhitespace(rest.substr(0, rest.find('"')));
  rest.remove_prefix(std::min(rest.find('"'), rest.size()));
  const std::string next_target =
      entry.plural ? absl::StrCat("msgstr[", entry.targets.size(), "]") : "msgstr";
  const bool has_id = entry.line > 0;
  if (!rest.empty()) {
    if (keyword == "msgctxt" && !has_id && !entry.context) return &entry.context.emplace();
    if (keyword == "msgid" && !has_id) {
      entry.line = line;
      return &entry.id;
    }
    if (keyword == "msgid_plural" && has_id && !entry.plural && entry.targets.empty()) {
      return &entry.plural.emplace();
    }
    if (keyword == next_target && has_id && (entry.plural || entry.targets.empty())) {
      return &entry.targets.emplace_back();
    }
  }
  const bool wants_id = !has_id || !entry.targets.empty();
  return input_.Error(line, absl::StrCat("Expected ", wants_id ? "msgid" : next_target,
                                         " and a string in quotation marks."));
}

absl::StatusOr<PoEntry> PoReader::Next() {
  PoEntry entry;
  PoField* field = nullptr;
  while (true) {
    if (!ahead_) {
      TERCUMAN_ASSIGN_OR_RETURN(ahead_, input_.NextLine());
    }
    if (!ahead_) break;
    std::string_view rest = absl::StripAsciiWhitespace(ahead_->text);
    if (rest.empty()) {
      absl::StrAppend(&spacing_, ahead_->text, ahead_->ending);
      ahead_.reset();
      continue;
    }
    const std::string_view uncommented = absl::StripAsciiWhitespace(absl::StripPrefix(rest, "#~"));
    const bool obsolete =
        rest.starts_with("#~") && (uncommented.starts_with("msg") || uncommented.starts_with('"'));
    if (obsolete) rest = uncommented;
    const bool begins_entry =
        rest[0] == '#' || rest.starts_with("msgctxt") || rest.starts_with("msgid");
    if (begins_entry && !entry.targets.empty()) break;

    const std::string written(rest);
    rest = written;
    const Segment line = *std::move(ahead_);
    ahead_.reset();
    (entry.raw.empty() ? entry.spacing : entry.raw) += std::exchange(spacing_, "");
    absl::StrAppend(&entry.raw, line.text, line.ending);
    if (rest[0] == '#') {
      AddComment(rest, line.text, entry);
      continue;
    }
    entry.obsolete = obsolete;
    if (rest[0] != '"' || field == nullptr) {
      TERCUMAN_ASSIGN_OR_RETURN(field, StartField(rest, line.line, entry));
    }
    field->lines.push_back(written);
    const std::string_view fault = ReadStrings(rest, field->value);
    if (!fault.empty()) return input_.Error(line.line, fault);
  }
  if (entry.raw.empty()) entry.spacing = std::exchange(spacing_, "");
  if (entry.line > 0 && entry.targets.empty()) return input_.Error(entry.line, "It has no msgstr.");
  if (!IsUtf8(entry.id.value) || (entry.plural && !IsUtf8(entry.plural->value))) {
    return input_.Error(entry.line, "Its escapes are not UTF-8.");
  }
  return entry;
}

}  // namespace tercuman::client::files
