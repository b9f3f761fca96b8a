// gettext's PO and POT files. The output follows the input, and takes from an existing output what
// msgmerge would: its header, translations and comments, with those no longer needed as obsolete.

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/files/format.h"
#include "client/files/message.h"
#include "client/files/po_entry.h"
#include "engine/base/status_macros.h"
#include "engine/text/unicode.h"

namespace tercuman::client::files {
namespace {

// The "Name: value" lines of a header.
class Header {
 public:
  explicit Header(const PoEntry& entry) {
    if (entry.targets.empty()) return;
    lines_ = absl::StrSplit(entry.targets[0].value, '\n', absl::SkipEmpty());
  }

  std::string Get(std::string_view name) {
    const auto line = Find(name);
    if (line == lines_.end()) return "";
    return std::string(absl::StripAsciiWhitespace(line->substr(name.size() + 1)));
  }

  void Set(std::string_view name, std::string_view value) {
    if (Find(name) == lines_.end()) lines_.push_back(absl::StrCat(name, ":"));
    *Find(name) = absl::StrCat(name, ": ", value);
  }

  // Sets a field that is missing, or still has the words of a template.
  void Fill(std::string_view name, std::string_view blank, std::string_view value) {
    if (Find(name) == lines_.end() || Get(name).starts_with(blank)) Set(name, value);
  }

  std::string Text() const {
    std::string text;
    for (const std::string& line : lines_) absl::StrAppend(&text, line, "\n");
    return text;
  }

 private:
  std::vector<std::string>::iterator Find(std::string_view name) {
    return std::ranges::find_if(lines_, [start = absl::StrCat(name, ":")](const std::string& line) {
      return absl::StartsWithIgnoreCase(line, start);
    });
  }

  std::vector<std::string> lines_;
};

Dialect DialectOf(const PoEntry& entry) {
  constexpr std::string_view kPrintf =
      " c-format objc-format python-format java-printf-format javascript-format php-format"
      " perl-format ruby-format lua-format go-format awk-format tcl-format elisp-format ";
  constexpr std::string_view kNumbered = " qt-format qt-plural-format kde-format kde-kuit-format ";
  Dialect dialect = {.accelerators = true, .java = entry.HasFlag("java-format")};
  for (const std::string& flag : entry.flags) {
    dialect.printf |= text::IsListed(kPrintf, flag);
    dialect.numbered |= text::IsListed(kNumbered, flag);
  }
  return dialect;
}

void MarkFuzzy(PoEntry& entry) {
  if (!entry.HasFlag("fuzzy")) entry.flags.insert(entry.flags.begin(), "fuzzy");
}

std::string TargetKeyword(const PoEntry& entry, size_t index) {
  return entry.plural ? absl::StrCat("msgstr[", index, "]") : "msgstr";
}

// Gives `entry` what a person may have added to its `old` self.
void TakeOver(PoEntry old, PoEntry& entry) {
  const std::set<std::string> known(old.notes.begin(), old.notes.end());
  for (std::string& note : entry.notes) {
    if (!known.contains(note)) old.notes.push_back(std::move(note));
  }
  entry.notes = std::move(old.notes);
  if (!old.HasTranslation()) return;
  std::erase(entry.flags, "fuzzy");
  const auto plural_of = [](const PoEntry& one) { return one.plural ? one.plural->value : ""; };
  if (old.HasFlag("fuzzy") || plural_of(old) != plural_of(entry)) MarkFuzzy(entry);
  entry.previous = std::move(old.previous);
  entry.targets = std::move(old.targets);
  if (old.plural.has_value() == entry.plural.has_value()) return;
  for (size_t i = 1; i < entry.targets.size(); ++i) {
    for (const std::string& line : entry.targets[i].lines) entry.notes.push_back("# " + line);
  }
  entry.targets = {PoField::Of(TargetKeyword(entry, 0), entry.targets[0].value)};
}

class PoFormat : public Reader {
 public:
  explicit PoFormat(Job& job) : job_(job), entries_(*job.input), messages_(job.from, job.to) {}

  absl::StatusOr<bool> Read(Units& units) override {
    TERCUMAN_ASSIGN_OR_RETURN(PoEntry entry, entries_.Next());
    if (!std::exchange(started_, true)) {
      TERCUMAN_RETURN_IF_ERROR(ReadExisting());
      TERCUMAN_ASSIGN_OR_RETURN(const std::string header,
                                WriteHeader(entry.is_header() ? entry : PoEntry()));
      if (entry.is_header()) {
        units.push_back({entry.spacing + header});
        return true;
      }
      units.push_back({header});
      if (!entry.raw.empty() && entry.spacing.empty()) entry.spacing = job_.input->newline();
    }
    if (entry.is_header()) return job_.input->Error(entry.line, "The header must come first.");
    if (entry.line > 0) {
      units.push_back(UnitOf(std::move(entry)));
      return true;
    }
    AddLeftOver(units);
    units.push_back({entry.spacing + entry.raw});
    return false;
  }

 private:
  absl::Status ReadExisting() {
    if (job_.existing == nullptr) return absl::OkStatus();
    PoReader reader(*job_.existing);
    while (true) {
      TERCUMAN_ASSIGN_OR_RETURN(PoEntry entry, reader.Next());
      if (entry.line == 0) return absl::OkStatus();
      if (entry.is_header()) {
        old_header_ = std::move(entry);
      } else if (entry.HasTranslation() || !entry.notes.empty()) {
        const auto [known, is_new] = old_by_key_.emplace(entry.Key(), old_.size());
        if (!is_new && !entry.obsolete) {
          if (!old_[known->second].obsolete) {
            return job_.existing->Error(entry.line, "This message is in the file twice.");
          }
          known->second = old_.size();
        }
        // Only what TakeOver and AddLeftOver need is held.
        entry.raw.clear();
        entry.raw.shrink_to_fit();
        if (!entry.obsolete) entry.comments = std::vector<std::string>();
        old_.push_back(std::move(entry));
      }
    }
  }

  absl::StatusOr<std::string> WriteHeader(const PoEntry& of_input) {
    input_is_foreign_ = IsOtherLanguage(Header(of_input).Get("Language"), job_.to);
    const bool is_old = old_header_.line > 0;
    PoEntry entry = is_old ? old_header_ : of_input;
    Header header(entry);
    const std::string language = header.Get("Language");
    const bool is_foreign = IsOtherLanguage(language, job_.to);
    if (is_foreign && (is_old || job_.in_place)) {
      return WrongLanguage(is_old ? *job_.existing : *job_.input, entry.line, language, job_.to);
    }

    // Tools put English's rule into templates, so it counts only beside a language.
    std::optional<PluralForms> forms = FormsOfGettextHeader(header.Get("Plural-Forms"));
    const bool is_default =
        language.empty() && !is_old && forms == FormsOfGettextHeader(GettextHeaderOfLanguage("en"));
    if (!forms || is_foreign || is_default) {
      const std::string rule = GettextHeaderOfLanguage(job_.to);
      forms = FormsOfGettextHeader(rule);
      header.Set("Plural-Forms", rule);
    }
    if (!forms) {
      return job_.input->Error(1,
                               absl::StrCat("Give the header the Plural-Forms of ", job_.to, "."));
    }
    forms_ = *std::move(forms);

    if (language.empty() || is_foreign) header.Set("Language", PosixTag(job_.to));
    const std::string now = absl::FormatTime("%Y-%m-%d %H:%M%z", absl::Now(), absl::UTCTimeZone());
    header.Fill("PO-Revision-Date", "YEAR", now);
    header.Fill("Last-Translator", is_foreign ? "" : "FULL NAME", "Automatically generated");
    header.Fill("Language-Team", is_foreign ? "" : "LANGUAGE", "none");
    header.Fill("MIME-Version", "VERSION", "1.0");
    if (!absl::EndsWithIgnoreCase(header.Get("Content-Type"), "charset=UTF-8")) {
      header.Set("Content-Type", "text/plain; charset=UTF-8");
    }
    header.Fill("Content-Transfer-Encoding", "ENCODING", "8bit");
    // Compilers pass over a fuzzy header, and with it the charset and the plurals.
    std::erase(entry.flags, "fuzzy");
    if (entry.line == 0) entry.id = PoField::Of("msgid", "");
    if (entry.line == 0 || entry.targets[0].value != header.Text()) {
      entry.targets = {PoField::Of("msgstr", header.Text())};
    }
    return entry.Write(job_.input->newline());
  }

  Unit UnitOf(PoEntry entry) {
    Unit unit = {std::move(entry.spacing), entry.line};
    const std::string_view newline = job_.input->newline();
    const std::string as_read = entry.Write(newline);
    if (input_is_foreign_) {
      if (entry.obsolete) return {};
      entry.targets.clear();
      entry.previous.clear();
    }
    if (const auto old = old_by_key_.find(entry.Key()); old != old_by_key_.end()) {
      TakeOver(std::exchange(old_[old->second], {}), entry);
      old_by_key_.erase(old);
    }
    if (!entry.obsolete) {
      const size_t wanted = entry.plural ? forms_.size() : 1;
      std::vector<PoField>& targets = entry.targets;
      while (targets.size() > wanted && targets.back().value.empty()) targets.pop_back();
      if (targets.size() < wanted) targets.resize(wanted);
    }
    const auto is_empty = [](const PoField& field) { return field.value.empty(); };
    if (entry.obsolete || std::ranges::none_of(entry.targets, is_empty)) {
      const std::string written = entry.Write(newline);
      unit.copy += written == as_read ? entry.raw : written;
      ends_line_ = unit.copy.ends_with('\n') || unit.copy.ends_with('\r');
    } else {
      MarkFuzzy(entry);
      entry.raw.clear();
      unit.write = [this, entry = std::move(entry)](Desk& desk) { return Fill(desk, entry); };
    }
    return unit;
  }

  std::string Fill(Desk& desk, PoEntry entry) const {
    SourceForms source = {{"one", entry.id.value}};
    if (entry.plural) source.emplace("other", entry.plural->value);
    for (size_t i = 0; i < entry.targets.size(); ++i) {
      if (!entry.targets[i].value.empty()) continue;
      const MessageTranslator::Choice choice =
          messages_.Choose(entry.plural && i < forms_.size() ? forms_[i] : PluralForm(), source);
      entry.targets[i] = PoField::Of(
          TargetKeyword(entry, i),
          messages_.Translate(desk, source[choice.category], DialectOf(entry), choice.sample));
    }
    return entry.Write(job_.input->newline());
  }

  void AddLeftOver(Units& units) {
    const std::string_view newline = job_.input->newline();
    for (PoEntry& entry : old_) {
      if (entry.line == 0) continue;
      entry.obsolete = true;
      const std::string_view end = std::exchange(ends_line_, true) ? "" : newline;
      units.push_back({absl::StrCat(end, newline, entry.Write(newline))});
    }
  }

  Job& job_;
  PoReader entries_;
  const MessageTranslator messages_;
  bool started_ = false;
  bool input_is_foreign_ = false;  // Its translations are into a third language, and do not count.
  bool ends_line_ = true;
  PluralForms forms_;

  // Of the existing output. An entry is cleared when it is used.
  PoEntry old_header_;
  std::deque<PoEntry> old_;
  std::unordered_map<std::string, size_t> old_by_key_;
};

}  // namespace

std::unique_ptr<Reader> ReadPo(Job& job) { return std::make_unique<PoFormat>(job); }

}  // namespace tercuman::client::files
