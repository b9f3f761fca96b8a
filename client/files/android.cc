// Android's string resources. An existing output gains what it lacks, and changes only where the
// lock says so.

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/files/format.h"
#include "client/files/message.h"
#include "client/files/spelling.h"
#include "client/files/xml.h"
#include "engine/base/status_macros.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

// The text as a program gets it. Quotation marks only keep white space, which otherwise collapses.
// Those inside an escaped tag are left as they are, on the shelf.
std::string Unescape(std::string_view rest, Shelf& shelf) {
  std::string text;
  bool quoted = false;
  bool in_tag = false;
  bool owes_space = false;
  while (!rest.empty()) {
    const char c = rest[0];
    rest.remove_prefix(1);
    if (!quoted && absl::ascii_isspace(c)) {
      owes_space = !text.empty();
      continue;
    }
    if (std::exchange(owes_space, false)) text += ' ';
    if (c == '<' || c == '>') in_tag = c == '<' && !rest.empty() && absl::ascii_isalpha(rest[0]);
    if (c == '"' && in_tag) {
      text += shelf.Put({Token::Kind::kPoint, "\""});
    } else if (c == '"') {
      quoted = !quoted;
    } else if (c != '\\') {
      text += c;
    } else if (!rest.empty()) {
      const char code = rest[0];
      rest.remove_prefix(1);
      if (code == 'u') {
        text += ReadUnicodeEscape(rest).value_or("\uFFFD");
      } else {
        text += code == 'n' ? '\n' : code == 't' ? '\t' : code;
      }
    }
  }
  return text;
}

std::string Escape(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const unsigned char c = text[at];
    const bool would_collapse =
        c == ' ' && (at == 0 || at + 1 == text.size() || text[at - 1] == ' ');
    if (c == '\n' || c == '\t') {
      escaped += c == '\n' ? "\\n" : "\\t";
    } else if (c < ' ' || would_collapse) {
      absl::StrAppendFormat(&escaped, "\\u%04X", c);
    } else {
      if (c == '\\' || c == '\'' || c == '"' || (at == 0 && (c == '@' || c == '?')))
        escaped += '\\';
      escaped += c;
    }
  }
  return escaped;
}

Token Classify(const XmlNode& element) {
  if (element.name() == "g" || !element.HasContent()) {
    return element.name() == "br" ? Token{Token::Kind::kLineBreak}
                                  : PlaceholderFor("", element.Text());
  }
  const bool is_block = element.name() == "li" || element.name() == "ul" || element.name() == "p";
  return {is_block ? Token::Kind::kBoundary : Token::Kind::kOpen};
}

bool IsTranslatable(const XmlNode& node) {
  return (node.name() == "string" || node.name() == "plurals" || node.name() == "string-array") &&
         node.Attribute("translatable") != "false";
}

std::string KeyOf(const XmlNode& node) {
  const std::string_view product = node.Attribute("product");
  return absl::StrCat(node.name(), "/", node.Attribute("name"), product.empty() ? "" : "/",
                      product);
}

// What the lock knows a source by.
std::string ContentOf(const XmlNode& resource) { return CollapseSpace(resource.WriteContent()); }

// It holds a qualifier, as a folder's name would: "de", "pt-rBR" or "b+zh+Hant".
constexpr std::string_view kLocale = "tools:locale";

std::string LanguageOf(const XmlNode& root) {
  return Bcp47Tag(absl::StrReplaceAll(absl::StripPrefix(root.Attribute(kLocale), "b+"),
                                      {{"-r", "-"}, {"+", "-"}}));
}

void SetLanguage(XmlNode& root, std::string_view language) {
  static const RE2 simple("[a-z]+(?:-[A-Z]{2})?");
  const std::string tag = Bcp47Tag(language);
  root.SetAttribute(kLocale, RE2::FullMatch(tag, simple)
                                 ? absl::StrReplaceAll(tag, {{"-", "-r"}})
                                 : "b+" + absl::StrReplaceAll(tag, {{"-", "+"}}));
}

// The white space before `parent`'s child at `index`, from its last line end on.
std::string SpaceBefore(const XmlNode& parent, size_t index) {
  if (index == 0 || !parent.children[index - 1].is_blank()) return "";
  return std::string(FromLastLineEnd(parent.children[index - 1].raw));
}

struct Resources {
  std::string before;
  XmlNode root;
  std::string after;
};

absl::StatusOr<Resources> ReadResources(Input& input) {
  input.LimitSize();
  XmlReader reader(input);
  Resources file;
  while (true) {
    TERCUMAN_ASSIGN_OR_RETURN(std::optional<XmlNode> node, reader.Next());
    if (!node) return file;
    if (node->kind != XmlNode::Kind::kElement) {
      (file.root.raw.empty() ? file.before : file.after) += node->raw;
    } else if (node->name() == "resources") {
      file.root = *std::move(node);
      TERCUMAN_RETURN_IF_ERROR(reader.ReadChildren(file.root));
    } else {
      return input.Error(node->line,
                         "These are not Android's strings: the root is not <resources>.");
    }
  }
}

class AndroidFormat : public Reader {
 public:
  explicit AndroidFormat(Job& job) : job_(job), messages_(job.from, job.to) {}

  absl::StatusOr<bool> Read(Units& units) override {
    TERCUMAN_ASSIGN_OR_RETURN(source_, ReadResources(*job_.input));
    const std::string language = LanguageOf(source_.root);
    if (job_.from.empty() && !language.empty()) {
      job_.from = language;
      messages_ = MessageTranslator(job_.from, job_.to);
    }
    if (job_.existing == nullptr) {
      if (!language.empty()) SetLanguage(source_.root, job_.to);
      AddAll(units);
      return false;
    }
    TERCUMAN_ASSIGN_OR_RETURN(old_, ReadResources(*job_.existing));
    if (const std::string old = LanguageOf(old_.root); IsOtherLanguage(old, job_.to)) {
      // An output that began as a copy of the input may still name the input's.
      if (old != language) return WrongLanguage(*job_.existing, old_.root.line, old, job_.to);
      SetLanguage(old_.root, job_.to);
    }
    AddMissing(units);
    return false;
  }

 private:
  // A copy of what is not translated would hide later changes to it, so it is left out.
  void AddAll(Units& units) {
    const XmlNode& root = source_.root;
    std::string copy = source_.before + root.raw;
    for (size_t i = 0; i < root.children.size(); ++i) {
      const XmlNode& node = root.children[i];
      if (IsTranslatable(node) && root.Attribute("translatable") != "false") {
        units.push_back(UnitOf(std::exchange(copy, ""), node, nullptr));
      } else if (node.kind != XmlNode::Kind::kElement || job_.in_place) {
        copy += node.Write();
      } else {
        copy.resize(copy.size() - SpaceBefore(root, i).size());
      }
    }
    units.push_back({absl::StrCat(copy, root.end_tag, source_.after)});
  }

  void AddMissing(Units& units) {
    const std::vector<XmlNode>& sources = source_.root.children;
    std::map<std::string, const XmlNode*> missing;
    for (const XmlNode& node : sources) {
      if (IsTranslatable(node) && source_.root.Attribute("translatable") != "false") {
        missing.emplace(KeyOf(node), &node);
      }
    }
    XmlNode& root = old_.root;
    std::string last_space(root.children.empty() ? job_.existing->newline() : "");
    if (!root.children.empty() && root.children.back().is_blank()) {
      last_space = root.children.back().raw;
      root.children.pop_back();
    }
    const size_t first = units.size();
    units.emplace_back();
    for (const XmlNode& node : root.children) {
      const auto source = missing.extract(KeyOf(node));
      if (!source) job_.lock.Keep(KeyOf(node));
      units.push_back(source ? UnitOf("", *source.mapped(), &node) : Unit{node.Write()});
    }
    if (!missing.empty()) {
      root.Open();
      root.DeclarePrefixesOf(source_.root);
    }
    units[first].copy = old_.before + root.raw;

    std::string comments;  // Those that stand right before a resource go with it.
    for (size_t i = 0; i < sources.size(); ++i) {
      const XmlNode& node = sources[i];
      if (node.is_blank()) continue;
      comments += SpaceBefore(source_.root, i);
      if (node.kind != XmlNode::Kind::kElement) {
        comments += node.raw;
        continue;
      }
      if (missing.erase(KeyOf(node)) > 0) units.push_back(UnitOf(comments, node, nullptr));
      comments.clear();
    }
    units.push_back({absl::StrCat(last_space, root.end_tag, old_.after)});
  }

  Unit UnitOf(std::string before, const XmlNode& source, const XmlNode* old) {
    using enum Lock::Verdict;
    const Lock::Verdict verdict =
        old != nullptr && old->HasContent()
            ? job_.lock.Review(KeyOf(source), ContentOf(source), CollapseSpace(old->Write()))
            : kOutdated;
    return {std::move(before), source.line, std::string(source.Attribute("name")),
            [this, &source, old, verdict](Desk& desk) {
              if (verdict == kStale) desk.Warn("source_changed");
              if (verdict != kOutdated) return Write(desk, source, old);
              std::string xml = Write(desk, source, nullptr);
              job_.lock.Record(KeyOf(source), ContentOf(source), CollapseSpace(xml));
              return xml;
            }};
  }

  std::string Write(Desk& desk, const XmlNode& source, const XmlNode* old) const {
    if (source.name() == "plurals") return WritePlurals(desk, source, old);
    if (source.name() == "string-array") return WriteArray(desk, source, old);
    return old != nullptr ? old->Write() : Translate(desk, source).Write();
  }

  XmlNode Translate(Desk& desk, const XmlNode& source,
                    const std::optional<Sample>& sample = {}) const {
    static const RE2 reference(
        R"(\s*(?:@\*?(?:[\w.]+:)?\w+/|\?(?:[\w.]+:)?(?:attr/)?)[\w.]+\s*|\s*@null\s*)");
    static const RE2 directive(R"(%%|%(?:\d+\$|[-#+0,]*\d*(?:\.\d+)?[sdf]))");
    const std::string text = source.Text();
    if (RE2::FullMatch(text, reference) || source.Attribute("translatable") == "false")
      return source;
    XmlContent content(source, Classify);
    const std::string message = Unescape(content.message(), content.shelf());
    const Dialect dialect = {
        .printf = source.Attribute("formatted") != "false" && RE2::PartialMatch(text, directive),
        .icu = true};
    const std::string translation = messages_.Translate(desk, message, dialect, sample);
    XmlNode result = source;
    if (translation == message) return result;
    result.SetContent(content.Write(desk, Escape(translation)));
    // aapt takes the signs of "10 % oder 20 %" for directives, and refuses two without positions.
    if (source.name() == "string" && !dialect.printf && std::ranges::count(translation, '%') > 1) {
      result.SetAttribute("formatted", "false");
    }
    return result;
  }

  // Items are known only by their places, so an array of another length cannot be completed.
  std::string WriteArray(Desk& desk, const XmlNode& source, const XmlNode* old) const {
    const auto count = [](const XmlNode& array) {
      return std::ranges::count(array.children, "item", &XmlNode::name);
    };
    if (old != nullptr) {
      if (count(*old) != count(source)) desk.Warn("items_differ");
      return old->Write();
    }
    std::string xml = source.raw;
    for (const XmlNode& child : source.children) {
      xml += child.name() == "item" ? Translate(desk, child).Write() : child.Write();
    }
    return xml + source.end_tag;
  }

  std::string WritePlurals(Desk& desk, const XmlNode& source, const XmlNode* old) const {
    SourceForms forms;
    std::map<std::string_view, const XmlNode*> items;
    std::string space;
    for (size_t i = 0; i < source.children.size(); ++i) {
      const XmlNode& item = source.children[i];
      if (item.name() != "item") continue;
      forms.emplace(item.Attribute("quantity"), item.Text());
      items.emplace(item.Attribute("quantity"), &item);
      space = SpaceBefore(source, i);
    }
    if (forms.empty()) return (old != nullptr ? *old : source).Write();

    XmlNode result = old != nullptr ? *old : source;
    std::vector<XmlNode>& children = result.children;
    for (size_t i = children.size(); i-- > 0;) {
      if (children[i].name() != "item" || (old != nullptr && children[i].HasContent())) continue;
      const size_t first = i > 0 && children[i - 1].is_blank() ? i - 1 : i;
      children.erase(children.begin() + first, children.begin() + i + 1);
      i = first;
    }
    // From the last form, so that each goes in before the one that follows it.
    size_t place = children.size() - (!children.empty() && children.back().is_blank());
    const PluralForms& wanted = messages_.target_forms();
    for (auto form = wanted.rbegin(); form != wanted.rend(); ++form) {
      const auto found = std::ranges::find(
          children, form->name, [](const XmlNode& child) { return child.Attribute("quantity"); });
      if (found != children.end()) {
        place = found - children.begin();
        place -= place > 0 && children[place - 1].is_blank();
        continue;
      }
      const MessageTranslator::Choice choice = messages_.Choose(*form, forms);
      XmlNode item = Translate(desk, *items[choice.category], choice.sample);
      item.SetAttribute("quantity", form->name);
      children.insert(children.begin() + place, {XmlNode::Raw(space), std::move(item)});
    }
    return result.Write();
  }

  Job& job_;
  MessageTranslator messages_;
  Resources source_;
  Resources old_;
};

}  // namespace

std::unique_ptr<Reader> ReadAndroid(Job& job) { return std::make_unique<AndroidFormat>(job); }

}  // namespace tercuman::client::files
