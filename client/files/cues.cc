#include "client/files/cues.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "engine/base/status_macros.h"
#include "engine/text/unicode.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

constexpr size_t kMaxTextBytes = 8 << 10;
constexpr size_t kMaxGapBytes = 4 << 20;  // A style block may hold pictures.

bool IsBlank(const Segment& line) { return text::Trim(line.text, {0, line.text.size()}).empty(); }

// Files that were joined have a byte order mark before a number.
bool IsNumber(const Segment& line) {
  static const RE2 number(R"([\s\x{FEFF}\x{A0}]*\d+[\s\x{A0}]*)");
  return RE2::FullMatch(line.text, number);
}

std::optional<int64_t> ReadTime(std::string_view& rest) {
  static const RE2 time(
      R"([\s\x{A0}]*(?:(\d{1,6}):)??(\d\d?):(\d\d?)(?:[,.:](\d{1,3})\d*)?(?:[\s\x{A0}]+|$|(-)))");
  std::string_view hours, fraction, dash;
  int minutes = 0, seconds = 0;
  if (!RE2::Consume(&rest, time, &hours, &minutes, &seconds, &fraction, &dash)) return std::nullopt;
  rest = {rest.data() - dash.size(), rest.size() + dash.size()};
  int64_t whole_hours = 0, thousandths = 0;
  if (!absl::SimpleAtoi(hours, &whole_hours)) whole_hours = 0;
  if (!absl::SimpleAtoi(absl::StrCat(fraction, "000").substr(0, 3), &thousandths)) return {};
  return ((whole_hours * 60 + minutes) * 60 + seconds) * 1000 + thousandths;
}

}  // namespace

absl::StatusOr<std::vector<Segment>> CueReader::ReadToTiming() {
  static const RE2 attempt(R"(^\s*\d+:\d\S*\s*(?:[-–—=]+\s*>|→)|^\s*\d\S*\s*-->)");
  std::vector<Segment> lines;
  for (size_t bytes = 0;;) {
    TERCUMAN_ASSIGN_OR_RETURN(std::optional<Segment> line, input_.NextLine());
    if (!line) return lines;
    if (RE2::PartialMatch(line->text, attempt) ||
        (is_vtt_ && absl::StrContains(line->text, "-->"))) {
      std::string_view rest = line->text;
      const std::optional<int64_t> start = ReadTime(rest);
      const bool has_arrow = absl::ConsumePrefix(&rest, "-->");
      const std::optional<int64_t> end = ReadTime(rest);
      if (!start || !has_arrow || !end) {
        return input_.Error(line->line, absl::StrCat("A cue's times are written as in 00:01:02",
                                                     is_vtt_ ? "." : ",", "500 --> 00:01:04",
                                                     is_vtt_ ? "." : ",", "000."));
      }
      timing_ = {line->text + line->ending, {}, *start, *end};
      return lines;
    }
    bytes += line->text.size() + sizeof(Segment);
    if (bytes > kMaxGapBytes) return input_.Error(line->line, "No cue begins in 4 MiB.");
    lines.push_back(*std::move(line));
  }
}

absl::Status CueReader::CheckHead(std::vector<Segment>& lines) const {
  size_t at = 0;
  while (at < lines.size() && IsBlank(lines[at])) ++at;
  if (!is_vtt_) {
    for (; at < lines.size(); ++at) {
      if (IsBlank(lines[at]) || (timing_ && IsNumber(lines[at]))) continue;
      return input_.Error(lines[at].line,
                          "This is not SRT: a cue begins with its number and times.");
    }
    return absl::OkStatus();
  }
  if (at == lines.size() ||
      !absl::StartsWithIgnoreCase(absl::StripAsciiWhitespace(lines[at].text), "WEBVTT")) {
    return input_.Error(at + 1, "This is not WebVTT: it does not begin with WEBVTT.");
  }
  // Players want the signature first.
  lines.erase(lines.begin(), lines.begin() + at);
  lines[0].text =
      absl::StrCat("WEBVTT", absl::StripLeadingAsciiWhitespace(lines[0].text).substr(6));
  for (at = 0; at < lines.size() && !IsBlank(lines[at]); ++at) {
    if (lines[at].text.starts_with("Language:")) lines[at].text = "Language: " + language_;
  }
  return CheckVttBlocks(lines, at);
}

// A player would drop any other block, and we would leave it untranslated.
absl::Status CueReader::CheckVttBlocks(const std::vector<Segment>& lines, size_t from) const {
  static const RE2 keyword(R"(^\s*(?:NOTE|STYLE|REGION)(?:\s|$))");
  for (size_t at = from; at < lines.size(); ++at) {
    const bool begins_block = !IsBlank(lines[at]) && at > 0 && IsBlank(lines[at - 1]);
    const bool names_cue = timing_ && at + 1 == lines.size();
    if (begins_block && !names_cue && !RE2::PartialMatch(lines[at].text, keyword)) {
      return input_.Error(
          lines[at].line,
          "This text is in no cue. Remove the blank line before it, or make it a NOTE.");
    }
  }
  return absl::OkStatus();
}

size_t CueReader::CountTextLines(const std::vector<Segment>& lines) const {
  size_t end = 0;
  if (is_vtt_) {
    // Generated captions begin with a line of one space.
    while (end < lines.size() && !lines[end].text.empty() && (end == 0 || !IsBlank(lines[end]))) {
      ++end;
    }
    return end;
  }
  // SRT has nothing but cues, so all is text up to the next one's number.
  end = lines.size();
  const auto drop_blanks = [&] {
    while (end > 0 && IsBlank(lines[end - 1])) --end;
  };
  drop_blanks();
  if (timing_ && end > 0 && IsNumber(lines[end - 1])) --end;
  drop_blanks();
  return end;
}

absl::StatusOr<std::optional<Cue>> CueReader::Next() {
  if (ended_) return std::nullopt;
  if (!std::exchange(started_, true)) {
    TERCUMAN_ASSIGN_OR_RETURN(std::vector<Segment> head, ReadToTiming());
    TERCUMAN_RETURN_IF_ERROR(CheckHead(head));
    for (const Segment& line : head) absl::StrAppend(&rest_, line.text, line.ending);
  }
  ended_ = !timing_;
  Cue cue = std::exchange(timing_, std::nullopt).value_or(Cue());
  cue.before.insert(0, std::exchange(rest_, ""));
  if (ended_) return cue;

  TERCUMAN_ASSIGN_OR_RETURN(cue.lines, ReadToTiming());
  const size_t count = CountTextLines(cue.lines);
  if (is_vtt_) TERCUMAN_RETURN_IF_ERROR(CheckVttBlocks(cue.lines, count));
  size_t bytes = 0;
  for (size_t at = 0; at < cue.lines.size(); ++at) {
    const Segment& line = cue.lines[at];
    if (at >= count) {
      absl::StrAppend(&rest_, line.text, line.ending);
      continue;
    }
    bytes += line.text.size() + 1;
    if (bytes > kMaxTextBytes) return input_.Error(line.line, "A cue's text is over 8 KiB.");
  }
  cue.lines.resize(count);
  return cue;
}

}  // namespace tercuman::client::files
