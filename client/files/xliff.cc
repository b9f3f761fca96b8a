// XLIFF 1.2 and 2.x. The output follows the input, a unit at a time. A unit that an existing output
// has, with the same source, is taken from there.

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/files/format.h"
#include "client/files/message.h"
#include "client/files/spelling.h"
#include "client/files/xml.h"
#include "engine/base/status_macros.h"
#include "engine/text/unicode.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using Kind = XmlNode::Kind;

bool IsUnit(const XmlNode& node) {
  return node.kind == Kind::kElement && (node.name() == "trans-unit" || node.name() == "unit");
}

// "x:target" beside "x:source".
XmlNode NewSibling(const XmlNode& node, std::string_view name) {
  return XmlNode::Element(absl::StrCat(node.value.substr(0, node.value.find(':') + 1), name));
}

// The elements that hold a source and its target: the unit itself in 1.2, its segments in 2.x.
template <typename Node>
std::vector<Node*> SegmentsOf(Node& unit) {
  std::vector<Node*> segments;
  if (unit.Child("source") != nullptr) segments.push_back(&unit);
  for (Node& child : unit.children) {
    if (child.name() == "segment" && child.Child("source") != nullptr) segments.push_back(&child);
  }
  return segments;
}

// The words of a unit's sources or targets, however they are spaced and segmented.
std::string WordsOf(const XmlNode& unit, std::string_view side) {
  std::string text;
  for (const XmlNode* segment : SegmentsOf(unit)) {
    if (const XmlNode* found = segment->Child(side)) absl::StrAppend(&text, found->Text(), " ");
  }
  return CollapseSpace(text);
}

// Markers are left out, because translators' tools add their own.
void ListCodes(const XmlNode& parent, std::vector<std::string_view>& ids) {
  for (const XmlNode& child : parent.children) {
    if (child.kind != Kind::kElement) continue;
    if (!text::IsListed(" mrk sm em ", child.name())) ids.push_back(child.Attribute("id"));
    ListCodes(child, ids);
  }
}

bool HaveOneSource(const XmlNode& first, const XmlNode& second) {
  const auto codes_of = [](const XmlNode& unit) {
    std::vector<std::string_view> ids;
    for (const XmlNode* segment : SegmentsOf(unit)) ListCodes(*segment->Child("source"), ids);
    std::erase(ids, "");  // An <ec> has none, and comes of cutting a <pc> into segments.
    return ids;
  };
  return WordsOf(first, "source") == WordsOf(second, "source") &&
         codes_of(first) == codes_of(second);
}

// Takes out the translations into a third language, and the approval that they had.
void MakeTemplate(XmlNode& unit) {
  for (XmlNode* segment : SegmentsOf(unit)) {
    std::erase_if(segment->children, [](const XmlNode& child) {
      return child.name() == "target" || child.name() == "alt-trans";
    });
    if (segment->Attribute("approved") == "yes") segment->SetAttribute("approved", "no");
    if (!segment->Attribute("state").empty()) segment->SetAttribute("state", "initial");
  }
}

// Tools fill a target that waits for its translation with the source.
bool LacksTarget(const XmlNode& segment) {
  const XmlNode* target = segment.Child("target");
  if (target == nullptr || !target->HasContent()) return true;
  const std::string_view state = (IsUnit(segment) ? *target : segment).Attribute("state");
  const bool waits = state == "new" || state == "needs-translation" || state == "initial";
  const bool has_no_words = absl::StripAsciiWhitespace(target->Text()).empty();
  const std::string source = segment.Child("source")->Text();
  return (waits && target->Text() == source) || (has_no_words && text::HasLetter(source));
}

bool HasTranslation(const XmlNode& unit) {
  return !std::ranges::all_of(SegmentsOf(unit),
                              [](const XmlNode* one) { return LacksTarget(*one); });
}

Token Classify(const XmlNode& code) {
  using enum Token::Kind;
  const std::string_view name = code.name();
  const auto either = [&](std::string_view first, std::string_view second) {
    return code.Attribute(code.Attribute(first).empty() ? second : first);
  };
  if (name == "bx" || name == "bpt" || name == "ex" || name == "ept") {
    return {name[0] == 'b' ? kOpen : kClose, "", absl::StrCat("id ", either("rid", "id"))};
  }
  if (name == "sc" || name == "sm" || name == "ec" || name == "em") {
    return {name[0] == 's' ? kOpen : kClose, "", absl::StrCat("id ", either("startRef", "id"))};
  }
  // Angular writes a pair of tags as two placeholders.
  static const RE2 angular(R"((START|CLOSE)_(\w+?)(?:_\d+)?)");
  std::string end, tag;
  if (name == "x" && RE2::FullMatch(code.Attribute("id"), angular, &end, &tag)) {
    return {end == "START" ? kOpen : kClose, "", tag};
  }
  if (name == "it") return {kPoint};
  if (code.Attribute("mtype") == "seg") return {kBoundary};
  if (code.Attribute("ctype") == "lb" || code.Attribute("subType") == "xlf:lb") return {kLineBreak};
  const bool is_kept =
      code.Attribute("translate") == "no" || code.Attribute("mtype") == "protected";
  if ((name == "g" || name == "pc" || name == "mrk") && !is_kept) return {kOpen};
  const std::string content = code.Text();
  return PlaceholderFor("", content.empty() ? either("equiv-text", "disp") : content);
}

// Makes one element of each <sm translate="no"/>, its <em/> and all between them.
void JoinProtectedRuns(XmlNode& parent) {
  std::vector<XmlNode> joined;
  std::string open_id;
  for (XmlNode& child : parent.children) {
    JoinProtectedRuns(child);
    if (open_id.empty() && child.name() == "sm" && child.Attribute("translate") == "no") {
      open_id = child.Attribute("id");
      joined.push_back({.kind = Kind::kElement});
    } else if (open_id.empty()) {
      joined.push_back(std::move(child));
      continue;
    }
    if (child.name() == "em" && child.Attribute("startRef") == open_id) open_id.clear();
    joined.back().children.push_back(std::move(child));
  }
  parent.children = std::move(joined);
}

// After `index`, with the white space that stands before it.
XmlNode& InsertAfter(XmlNode& parent, size_t index, XmlNode node) {
  std::vector<XmlNode>& children = parent.children;
  const bool has_space = index > 0 && children[index - 1].is_blank();
  const auto place = children.insert(children.begin() + index + 1, std::move(node));
  return has_space ? *(children.insert(place, XmlNode(children[index - 1])) + 1) : *place;
}

// Keeps the translation and the notes of a unit whose source has changed, as notes of the new one.
void NoteEarlier(const XmlNode& old, XmlNode& unit) {
  const bool is_old_version = unit.name() == "trans-unit";
  if (!is_old_version && unit.Child("notes") == nullptr) {
    const auto first = std::ranges::find_if(unit.children, [](const XmlNode& child) {
      return text::IsListed(" originalData segment ignorable ", child.name());
    });
    unit.children.insert(first, NewSibling(unit, "notes"));
  }
  XmlNode* holder = is_old_version ? &unit : unit.Child("notes");
  const XmlNode* old_holder = is_old_version ? &old : old.Child("notes");
  std::vector<std::string> texts;
  for (const XmlNode& note :
       old_holder != nullptr ? old_holder->children : std::vector<XmlNode>()) {
    if (note.name() == "note" && !absl::StrContains(holder->Text(), note.Text())) {
      texts.push_back(note.Text());
    }
  }
  texts.push_back("Before the source changed: " + WordsOf(old, "target"));
  holder->Open();
  std::vector<XmlNode>& children = holder->children;
  for (const std::string& text : texts) {
    XmlNode note = NewSibling(unit, "note");
    note.SetContent(EscapeXml(text));
    const bool ends_blank = !children.empty() && children.back().is_blank();
    children.insert(children.end() - ends_blank, std::move(note));
  }
}

class XliffFormat : public Reader {
 public:
  explicit XliffFormat(Job& job)
      : job_(job), reader_(*job.input), is_from_given_(!job.from.empty()) {}

  absl::StatusOr<bool> Read(Units& units) override {
    TERCUMAN_ASSIGN_OR_RETURN(std::optional<XmlNode> node, reader_.Next());
    if (!node) {
      TERCUMAN_RETURN_IF_ERROR(CheckThatNoneIsLeft());
      return false;
    }
    if (IsUnit(*node) && !scopes_.empty()) {
      TERCUMAN_RETURN_IF_ERROR(reader_.ReadChildren(*node));
      units.push_back(UnitOf(*std::move(node)));
      return true;
    }
    if (node->kind == Kind::kElement) TERCUMAN_RETURN_IF_ERROR(Enter(*node));
    if (node->kind == Kind::kEnd) {
      scopes_.pop_back();
      if (node->name() == (is_version_2_ ? "file" : "body")) AddLeftOver(node->raw, units);
    }
    units.push_back({std::move(node->raw)});
    return true;
  }

 private:
  // What an element passes on to those inside it.
  struct Scope {
    bool translate = true;
    bool preserve_space = false;
  };

  static Scope Within(Scope scope, const XmlNode& element) {
    if (const auto value = element.Attribute("translate"); !value.empty()) {
      scope.translate = value != "no";
    }
    if (const auto value = element.Attribute("xml:space"); !value.empty()) {
      scope.preserve_space = value == "preserve";
    }
    return scope;
  }

  static std::string NameOfFile(const XmlNode& file) {
    return std::string(file.Attribute(file.Attribute("id").empty() ? "original" : "id"));
  }

  // 1.2 names the languages on each file, and 2.x on the root.
  std::string_view target_attribute() const {
    return is_version_2_ ? "trgLang" : "target-language";
  }

  absl::Status Enter(XmlNode& element) {
    const bool is_root = scopes_.empty();
    scopes_.push_back(Within(is_root ? Scope() : scopes_.back(), element));
    if (is_root) {
      if (element.name() != "xliff") {
        return job_.input->Error(element.line, "This is not XLIFF: the root is not <xliff>.");
      }
      is_version_2_ = element.Attribute("version").starts_with('2');
      if (job_.existing != nullptr) TERCUMAN_RETURN_IF_ERROR(ReadExisting(element));
    }
    if (element.name() == "file") file_ = NameOfFile(element);
    if (is_version_2_ ? !is_root : element.name() != "file") return absl::OkStatus();

    const std::string_view source =
        element.Attribute(is_version_2_ ? "srcLang" : "source-language");
    if (!is_from_given_ && !source.empty()) job_.from = Bcp47Tag(source);
    messages_ = &translators_.try_emplace(job_.from, job_.from, job_.to).first->second;
    const std::string_view target = element.Attribute(target_attribute());
    is_foreign_ = IsOtherLanguage(target, job_.to);
    if (is_foreign_ && job_.in_place)
      return WrongLanguage(*job_.input, element.line, target, job_.to);
    if (is_foreign_ || target.empty()) element.SetAttribute(target_attribute(), Bcp47Tag(job_.to));
    return absl::OkStatus();
  }

  absl::Status ReadExisting(XmlNode& root) {
    Input& input = *job_.existing;
    XmlReader reader(input);
    std::string file;
    for (bool is_root = true;;) {
      TERCUMAN_ASSIGN_OR_RETURN(std::optional<XmlNode> node, reader.Next());
      if (!node) return absl::OkStatus();
      if (node->kind != Kind::kElement) continue;
      if (std::exchange(is_root, false) &&
          (node->name() != "xliff" ||
           node->Attribute("version").starts_with('2') != is_version_2_)) {
        return input.Error(node->line, "This is not XLIFF of the input's version.");
      }
      if (IsUnit(*node)) {
        TERCUMAN_RETURN_IF_ERROR(reader.ReadChildren(*node));
        old_[file].emplace(node->Attribute("id"), *node);
        continue;
      }
      root.DeclarePrefixesOf(*node);
      if (node->name() == "file") file = NameOfFile(*node);
      const std::string_view target = node->Attribute(target_attribute());
      if (IsOtherLanguage(target, job_.to))
        return WrongLanguage(input, node->line, target, job_.to);
    }
  }

  // The translations of units that the input no longer has.
  void AddLeftOver(std::string_view end_tag, Units& units) {
    if (end_tag.empty()) return;
    std::multimap<int64_t, std::string> by_line;
    for (const auto& [id, unit] : std::exchange(old_[file_], {})) {
      if (HasTranslation(unit)) by_line.emplace(unit.line, unit.Write());
    }
    for (const auto& [line, xml] : by_line)
      units.push_back({absl::StrCat(xml, job_.input->newline())});
  }

  absl::Status CheckThatNoneIsLeft() const {
    for (const auto& [file, left] : old_) {
      for (const auto& [id, unit] : left) {
        if (!HasTranslation(unit)) continue;
        return job_.existing->Error(
            unit.line,
            "The input lacks the <file> of this translation, or has it empty. Give another "
            "--output, or --overwrite.");
      }
    }
    return absl::OkStatus();
  }

  Unit UnitOf(XmlNode unit) {
    Unit result = {.line = unit.line, .key = std::string(unit.Attribute("id"))};
    if (is_foreign_) MakeTemplate(unit);
    auto& olds = old_[file_];
    if (const auto old = olds.lower_bound(result.key);
        old != olds.end() && old->first == result.key) {
      if (HaveOneSource(old->second, unit)) {
        if (HasTranslation(old->second) || !HasTranslation(unit)) unit = std::move(old->second);
      } else if (HasTranslation(old->second)) {
        NoteEarlier(old->second, unit);
      }
      olds.erase(old);
    }
    const Scope scope = Within(scopes_.back(), unit);
    const auto needs_work = [](const XmlNode* segment) { return NeedsWork(*segment); };
    if (scope.translate && messages_ != nullptr &&
        std::ranges::any_of(SegmentsOf(unit), needs_work)) {
      result.write = [this, scope, messages = messages_, unit = std::move(unit)](Desk& desk) {
        XmlNode filled = unit;
        for (XmlNode* segment : SegmentsOf(filled)) {
          if (NeedsWork(*segment)) Fill(desk, *messages, *segment, scope);
        }
        return filled.Write();
      };
    } else {
      result.copy = unit.Write();
    }
    return result;
  }

  static bool NeedsWork(const XmlNode& segment) {
    const XmlNode* target = segment.Child("target");
    const std::string_view state =
        (IsUnit(segment) && target != nullptr ? *target : segment).Attribute("state");
    return segment.Child("source")->HasContent() && LacksTarget(segment) && state != "final" &&
           state != "signed-off";
  }

  void Fill(Desk& desk, const MessageTranslator& messages, XmlNode& segment, Scope scope) const {
    const XmlNode* segmented = segment.Child("seg-source");
    const XmlNode* last_source = segmented != nullptr ? segmented : segment.Child("source");
    XmlNode source = *last_source;
    JoinProtectedRuns(source);
    const XmlContent content(source, Classify);
    std::string message = content.message();
    static const RE2 indentation(R"((\S)[ \t]*\n[ \t]+)");
    if (!Within(scope, source).preserve_space) RE2::GlobalReplace(&message, indentation, R"(\1 )");
    const std::string translation = messages.Translate(desk, message, {.icu = true});

    XmlNode* target = segment.Child("target");
    if (target == nullptr) {
      target = &InsertAfter(segment, last_source - segment.children.data(),
                            NewSibling(source, "target"));
      const std::string_view space = source.Attribute("xml:space");
      if (!space.empty()) target->SetAttribute("xml:space", space);
    }
    target->SetContent(translation == message ? source.WriteContent()
                                              : content.Write(desk, translation));
    if (is_version_2_) {
      segment.SetAttribute("state", "translated");
      segment.SetAttribute("subState", "tercuman:needs-review");
    } else {
      target->SetAttribute("state", "needs-review-translation");
      target->SetAttribute("state-qualifier", "mt-suggestion");
    }
  }

  Job& job_;
  XmlReader reader_;
  const bool is_from_given_;
  std::map<std::string, MessageTranslator> translators_;  // By source language.
  const MessageTranslator* messages_ = nullptr;           // Of the <file> that is being read.
  std::vector<Scope> scopes_;                             // Of the open elements.
  bool is_version_2_ = false;
  bool is_foreign_ = false;  // The input's targets are in a third language, and do not count.
  std::string file_;

  // The units of the existing output that have not been used, by file and id.
  std::map<std::string, std::multimap<std::string, XmlNode>> old_;
};

}  // namespace

std::unique_ptr<Reader> ReadXliff(Job& job) { return std::make_unique<XliffFormat>(job); }

}  // namespace tercuman::client::files
