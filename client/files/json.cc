// JSON message bundles: flat or nested, as i18next, FormatJS, Flutter and browser extensions have
// them. An existing output gains what it lacks, and changes only where the lock says so.

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/files/format.h"
#include "client/files/json_tree.h"
#include "client/files/message.h"
#include "client/files/spelling.h"
#include "engine/base/status_macros.h"
#include "engine/text/unicode.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using Kind = JsonValue::Kind;
using text::Range;

constexpr size_t kLongestPath = 256;  // Each message holds a copy of its own.

// The keys that differ only in their plural suffix, such as "file_one" and "file_other".
struct PluralGroup {
  SourceForms forms;
  bool ordinal = false;
  bool is_listed = false;
};

// A member that the output should have.
struct Member {
  const JsonValue* source = nullptr;  // For a plural form, the first of its group.
  std::string key;
  std::optional<std::string> form;  // The message of a plural form.
  std::optional<Sample> sample;
  bool is_copied = false;
};

// Where a value lies.
struct Path {
  std::string shown;    // "menu.tips[0]".
  std::string pointer;  // "/menu/tips/0", which no other value has.
  int depth = 0;

  Path To(const JsonValue& parent, const JsonValue& child, std::string_view key) const {
    const std::string start = shown.size() > kLongestPath ? "..." : shown;
    const std::string stem = pointer.size() > kLongestPath
                                 ? absl::StrCat("#", absl::Hex(Fingerprint(pointer)))
                                 : pointer;
    if (parent.kind == Kind::kArray) {
      const size_t index = &child - parent.children.data();
      return {absl::StrCat(start, "[", index, "]"), absl::StrCat(stem, "/", index), depth + 1};
    }
    return {absl::StrCat(start, start.empty() ? "" : ".", key),
            absl::StrCat(stem, "/", absl::StrReplaceAll(key, {{"~", "~0"}, {"/", "~1"}})),
            depth + 1};
  }

  Path To(const JsonValue& parent, const Member& member) const {
    return To(parent, *member.source, member.key);
  }
};

// What the lock knows a value by.
std::string ContentOf(std::string_view file, const JsonValue& value) {
  return value.kind == Kind::kString ? value.text : CollapseSpace(value.range.In(file));
}

// An array's own entry in the lock, which tells when a person has added or removed an item.
std::string LengthOf(const JsonValue& array) { return absl::StrCat(array.children.size()); }

// "file_" and "one" of "file_one", or "" and "one" of "one". Nothing has no category.
std::pair<std::string_view, std::string_view> SplitPluralKey(std::string_view key) {
  const size_t start = key.rfind('_') + 1;  // npos gives 0.
  if (std::ranges::count(kCategories, key.substr(start)) == 0) return {key, ""};
  return {key.substr(0, start), key.substr(start)};
}

// "message" or "defaultMessage", if every entry is an object that describes that. Otherwise empty.
std::string_view MessageKeyOf(const JsonValue& root) {
  constexpr std::string_view kAbout = " description placeholders id context ";
  for (const std::string_view key : {"message", "defaultMessage"}) {
    const auto describes = [&](const JsonValue& entry) {
      const JsonValue* message = entry.Find(key);
      return message != nullptr && message->kind == Kind::kString &&
             (key != "message" || std::ranges::all_of(entry.children, [&](const JsonValue& field) {
                return &field == message || text::IsListed(kAbout, field.key);
              }));
    };
    if (std::ranges::all_of(root.children, describes)) return key;
  }
  return "";
}

// What to put between the children of `parent`, as its file does.
std::string SeparatorIn(std::string_view file, const JsonValue& parent) {
  const std::vector<JsonValue>& children = parent.children;
  const size_t begin = children.size() > 1 ? children[0].range.end : parent.range.begin;
  const std::string_view gap = Range{begin, children[children.size() > 1].key_range.begin}.In(file);
  const std::string_view space = gap.substr(absl::StripTrailingAsciiWhitespace(gap).size());
  return absl::StrCat(",", FromLastLineEnd(space));
}

class JsonFormat : public Reader {
 public:
  explicit JsonFormat(Job& job) : job_(job), messages_(job.from, job.to) {}

  absl::StatusOr<bool> Read(Units& units) override {
    TERCUMAN_ASSIGN_OR_RETURN(source_, job_.input->ReadAll());
    TERCUMAN_ASSIGN_OR_RETURN(const JsonValue root, ParseJson(source_, *job_.input));
    if (root.kind != Kind::kObject && root.kind != Kind::kArray) {
      return job_.input->Error(1, "A message bundle is a JSON object.");
    }
    lines_ = LineCounter(source_);
    message_key_ = MessageKeyOf(root);
    const JsonValue* locale = root.Find("@@locale");
    if (job_.from.empty() && locale != nullptr) {
      job_.from = Bcp47Tag(locale->text);
      messages_ = MessageTranslator(job_.from, job_.to);
    }

    if (job_.existing == nullptr) {
      Copy(source_, {0, root.range.begin});
      Add({&root}, {});
      Copy(source_, {root.range.end, source_.size()});
    } else {
      TERCUMAN_RETURN_IF_ERROR(MergeExisting(root));
    }
    units_.push_back({std::move(copy_)});
    units = std::move(units_);
    return false;
  }

 private:
  void Copy(std::string_view file, Range range) { copy_ += range.In(file); }

  void AddUnit(const JsonValue& source, std::string path, std::function<std::string(Desk&)> write) {
    units_.push_back({std::exchange(copy_, ""), lines_.LineAt(source.range.begin), std::move(path),
                      std::move(write)});
  }

  absl::Status MergeExisting(const JsonValue& root) {
    Input& input = *job_.existing;
    TERCUMAN_ASSIGN_OR_RETURN(old_, input.ReadAll());
    TERCUMAN_ASSIGN_OR_RETURN(const JsonValue old, ParseJson(old_, input));
    if (old.kind != root.kind) return input.Error(1, "This is not a bundle like the input.");
    const JsonValue* locale = old.Find("@@locale");
    if (locale != nullptr && IsOtherLanguage(locale->text, job_.to)) {
      return WrongLanguage(input, LineCounter(old_).LineAt(locale->range.begin), locale->text,
                           job_.to);
    }
    Copy(old_, {0, old.range.begin});
    Merge({&root}, old, {});
    Copy(old_, {old.range.end, old_.size()});
    return absl::OkStatus();
  }

  // "category_other" alone is no plural, and nor are "step_one", "step_two" and "step_other".
  bool IsPlural(const PluralGroup& group) const {
    const auto other = group.forms.find("other");
    const PluralForms& known = messages_.source_forms(group.ordinal);
    if (other == group.forms.end()) return false;
    static const RE2 count(R"((?:[{(][ -]*|[%$:_])count(?:\b|_))");
    if (RE2::PartialMatch(other->second, count)) return true;
    return group.forms.size() > 1 && std::ranges::all_of(group.forms, [&](const auto& form) {
             return form.first == "zero" ||
                    std::ranges::count(known, form.first, &PluralForm::name);
           });
  }

  std::vector<Member> MembersOf(const JsonValue& parent, int depth) const {
    std::map<std::string_view, PluralGroup> groups;
    for (const JsonValue& child : parent.children) {
      const auto [stem, category] = SplitPluralKey(child.key);
      if (category.empty() || child.kind != Kind::kString) continue;
      groups[stem].forms.emplace(category, child.text);
      groups[stem].ordinal = stem.ends_with("_ordinal_");
    }
    std::vector<Member> members;
    for (const JsonValue& child : parent.children) {
      const auto [stem, category] = SplitPluralKey(child.key);
      const auto found =
          category.empty() || child.kind != Kind::kString ? groups.end() : groups.find(stem);
      if (found == groups.end() || !IsPlural(found->second)) {
        const bool is_about = child.key.starts_with("@@") || child.key == "$schema" ||
                              (child.key.starts_with('@') && child.kind == Kind::kObject) ||
                              (depth == 1 && !message_key_.empty() && child.key != message_key_);
        members.push_back({.source = &child, .key = child.key, .is_copied = is_about});
        continue;
      }
      PluralGroup& group = found->second;
      if (std::exchange(group.is_listed, true)) continue;
      // "zero" is used for 0 in any language.
      const PluralForms& forms = messages_.target_forms(group.ordinal);
      if (group.forms.contains("zero") && forms[0].name != "zero") {
        members.push_back({&child, absl::StrCat(stem, "zero"), group.forms["zero"], Sample{0}});
      }
      for (const PluralForm& form : forms) {
        const auto choice = messages_.Choose(form, group.forms, group.ordinal);
        members.push_back(
            {&child, absl::StrCat(stem, form.name), group.forms[choice.category], choice.sample});
      }
    }
    return members;
  }

  void RecordLength(const JsonValue& parent, const Path& path) {
    if (parent.kind != Kind::kArray) return;
    job_.lock.Record(path.pointer, LengthOf(parent), LengthOf(parent));
  }

  // Whether all of a value of the existing output is as we wrote it.
  bool IsUnedited(const JsonValue& old, const Path& path) const {
    if (job_.lock.IsUnedited(path.pointer, ContentOf(old_, old))) return true;
    if (old.kind == Kind::kArray && !job_.lock.IsUnedited(path.pointer, LengthOf(old)))
      return false;
    return !old.children.empty() && std::ranges::all_of(old.children, [&](const JsonValue& child) {
      return IsUnedited(child, path.To(old, child, child.key));
    });
  }

  void AddWarning(const JsonValue& source, const Path& path, const char* warning) {
    AddUnit(source, path.shown, [warning](Desk& desk) {
      desk.Warn(warning);
      return std::string();
    });
  }

  // With its colon. Nothing in an array.
  void AddKey(const Member& member) {
    const JsonValue& source = *member.source;
    copy_ += member.form ? QuoteJson(member.key) : std::string(source.key_range.In(source_));
    Copy(source_, {source.key_range.end, source.range.begin});
  }

  // Writes a value from the input alone.
  void Add(const Member& member, const Path& path) {
    const JsonValue& source = *member.source;
    const std::string_view raw = source.range.In(source_);
    if (member.key == "@@locale") {
      copy_ += QuoteJson(PosixTag(job_.to));
    } else if (member.is_copied || (source.kind != Kind::kString && source.children.empty())) {
      copy_ += raw;
      const std::string content = ContentOf(source_, source);
      job_.lock.Record(path.pointer, content, content);
    } else if (source.kind == Kind::kString) {
      AddUnit(source, path.shown,
              [this, raw = member.form ? "" : raw, message = member.form.value_or(source.text),
               sample = member.sample, pointer = path.pointer](Desk& desk) {
                const std::string result =
                    messages_.Translate(desk, message, {.icu = true}, sample);
                job_.lock.Record(pointer, message, result);
                return result == message && !raw.empty() ? std::string(raw) : QuoteJson(result);
              });
    } else {
      RecordLength(source, path);
      const JsonValue* last = nullptr;
      for (const Member& child : MembersOf(source, path.depth)) {
        const bool is_first = child.source == source.children.data();
        if (std::exchange(last, child.source) == child.source) {
          copy_ += SeparatorIn(source_, source);
        } else {
          Copy(source_, {is_first ? source.range.begin : (child.source - 1)->range.end,
                         child.source->key_range.begin});
        }
        AddKey(child);
        Add(child, path.To(source, child));
      }
      Copy(source_, {source.children.back().range.end, source.range.end});
    }
  }

  // Writes a value of the existing output, with what it lacks.
  void Merge(const Member& member, const JsonValue& old, const Path& path) {
    const JsonValue& source = *member.source;
    const bool is_empty = old.kind == Kind::kNull ||
                          (old.kind != Kind::kOther && old.text.empty() && old.children.empty());
    if (is_empty) return Add(member, path);
    if (member.key == "@@locale") return Copy(old_, old.range);
    if (member.is_copied || (source.children.empty() && old.children.empty())) {
      const Lock::Verdict verdict = job_.lock.Review(
          path.pointer, member.form.value_or(ContentOf(source_, source)), ContentOf(old_, old));
      if (verdict == Lock::Verdict::kOutdated) return Add(member, path);
      Copy(old_, old.range);
      if (verdict == Lock::Verdict::kStale) AddWarning(source, path, "source_changed");
      return;
    }
    // Items are known only by their places, so an array of another length cannot be completed.
    const bool matches =
        source.kind == old.kind &&
        (source.kind == Kind::kArray ? old.children.size() == source.children.size()
                                     : !source.children.empty());
    if (matches) return MergeChildren(source, old, path);
    if (IsUnedited(old, path)) return Add(member, path);
    Copy(old_, old.range);
    job_.lock.Keep(path.pointer);
    AddWarning(source, path, "items_differ");
  }

  void MergeChildren(const JsonValue& source, const JsonValue& old, const Path& path) {
    RecordLength(source, path);
    const std::vector<Member> members = MembersOf(source, path.depth);
    std::unordered_map<std::string_view, size_t> places;
    for (size_t i = 0; i < old.children.size(); ++i) places[old.children[i].key] = i;

    // A new member goes after the one that it follows in the input.
    std::vector<const Member*> matches(old.children.size());
    std::vector<std::vector<const Member*>> before(old.children.size() + 1);
    size_t next = 0;
    for (const Member& member : members) {
      if (source.kind == Kind::kObject && !places.contains(member.key)) {
        if (!member.is_copied || !member.key.starts_with('@')) before[next].push_back(&member);
        continue;
      }
      if (source.kind == Kind::kObject) next = places[member.key];
      matches[next++] = &member;
    }

    const std::string separator = SeparatorIn(old_, old);
    const auto add = [&](const Member& member) {
      AddKey(member);
      Add(member, path.To(source, member));
    };
    size_t at = old.children[0].key_range.begin;
    Copy(old_, {old.range.begin, at});
    for (const Member* member : before[0]) {
      add(*member);
      copy_ += separator;
    }
    for (size_t i = 0; i < old.children.size(); ++i) {
      const JsonValue& child = old.children[i];
      Copy(old_, {at, matches[i] != nullptr ? child.range.begin : child.range.end});
      if (matches[i] != nullptr) {
        Merge(*matches[i], child, path.To(source, *matches[i]));
      } else {
        job_.lock.Keep(path.To(old, child, child.key).pointer);
      }
      at = child.range.end;
      for (const Member* member : before[i + 1]) {
        copy_ += separator;
        add(*member);
      }
    }
    Copy(old_, {at, old.range.end});
  }

  Job& job_;
  MessageTranslator messages_;
  std::string source_;
  std::string old_;
  LineCounter lines_{""};
  std::string_view message_key_;
  Units units_;
  std::string copy_;  // Since the last unit.
};

}  // namespace

std::unique_ptr<Reader> ReadJson(Job& job) { return std::make_unique<JsonFormat>(job); }

}  // namespace tercuman::client::files
