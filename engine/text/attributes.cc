#include "engine/text/attributes.h"

#include <re2/re2.h>
#include <unicode/locid.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tercuman::text {
namespace {

constexpr std::string_view kAlwaysText =
    " alt title placeholder aria-label aria-description aria-placeholder aria-roledescription"
    " aria-valuetext aria-braillelabel aria-brailleroledescription ";
constexpr std::string_view kTextMetas =
    " description keywords og:title og:description og:image:alt twitter:title twitter:description"
    " twitter:image:alt ";

// "de" for "DE-ch" and for "deu".
std::string LanguageOf(std::string_view tag) {
  const std::string base(BaseLanguage(tag));
  const std::string language = icu::Locale::createCanonical(base.c_str()).getLanguage();
  return language == "nb" ? "no" : language;
}

// Not "", "und" or a template's "{{ locale }}".
bool NamesALanguage(std::string_view value) {
  static const LazyRE2 kTag = {R"([a-zA-Z]{2,3}(?:[-_]\w+)*)"};
  return RE2::FullMatch(value, *kTag) && value != "und" && value != "mul";
}

std::string_view DirectionOf(std::string_view language) {
  return icu::Locale(std::string(language).c_str()).isRightToLeft() ? "rtl" : "ltr";
}

class AttributeReader {
 public:
  AttributeReader(std::span<const Attribute> attributes, const TagReader& reader, Tag& tag)
      : attributes_(attributes), reader_(reader), source_(reader.source()), tag_(tag) {}

  void Run() {
    const std::string wish = ValueOf(Find("translate") != nullptr ? "translate" : "its:translate");
    tag_.refuses = wish == "no" || ValueOf("translatable") == "false" || ReadClasses();
    tag_.insists = wish == "yes";
    const Attribute* language = tag_.refuses ? nullptr : ReadLanguage();
    tag_.opaque |= tag_.refuses || tag_.foreign;
    if (tag_.refuses || tag_.foreign || reader_.IsNamed(tag_, " script style ")) return;
    AddLabels();
    if (tag_.kind == Tag::Kind::kEmpty && tag_.labels.empty()) return;
    const bool holds_text = !tag_.opaque || reader_.IsNamed(tag_, " svg ");
    if (holds_text && !reader_.languages().target.empty()) Relabel(language);
  }

 private:
  const Attribute* Find(std::string_view name) const {
    const auto found = std::ranges::find(attributes_, name, &Attribute::name);
    return found == attributes_.end() ? nullptr : &*found;
  }

  // In lower case.
  std::string ValueOf(std::string_view name) const {
    const Attribute* attribute = Find(name);
    return attribute == nullptr ? "" : absl::AsciiStrToLower(attribute->value.In(source_));
  }

  // Returns whether one asks for no translation.
  bool ReadClasses() {
    const std::string classes = ValueOf("class");
    bool refuses = false;
    for (const std::string_view word : absl::StrSplit(classes, absl::ByAsciiWhitespace())) {
      refuses |= word == "notranslate";
      // In these fonts a word is the name of an icon.
      if (word.starts_with("material-icons") || word.starts_with("material-symbols")) {
        tag_.span = Span::Kind::kDecoration;
        tag_.opaque = true;
      }
    }
    return refuses;
  }

  // Returns the attribute that says that the element is in the source language, if any.
  const Attribute* ReadLanguage() {
    const Attribute* attribute = Find("xml:lang") != nullptr ? Find("xml:lang") : Find("lang");
    if (attribute == nullptr || !NamesALanguage(attribute->value.In(source_))) return nullptr;
    // A whole page often has its template's language, so there the caller knows better.
    if (tag_.is_root) return attribute;
    tag_.has_language = true;
    const std::string_view source = reader_.languages().source;
    if (source.empty()) return nullptr;
    tag_.foreign = LanguageOf(attribute->value.In(source_)) != LanguageOf(source);
    return attribute;
  }

  // The one attribute that is text on this element, though not on others.
  std::string_view OwnLabel() const {
    if (reader_.IsNamed(tag_, " option optgroup track ")) return "label";
    if (reader_.IsNamed(tag_, " th ")) return "abbr";
    if (reader_.IsNamed(tag_, " input ")) {
      // With a name, the value is sent with the form.
      const bool is_button = IsListed(" button submit reset ", ValueOf("type"));
      return is_button && ValueOf("name").empty() ? "value" : "";
    }
    const bool is_text_meta =
        reader_.IsNamed(tag_, " meta ") &&
        (IsListed(kTextMetas, ValueOf("name")) || IsListed(kTextMetas, ValueOf("property")));
    return is_text_meta ? "content" : "";
  }

  void AddLabels() {
    const std::string_view own = OwnLabel();
    const bool has_keywords = own == "content" && ValueOf("name") == "keywords";
    for (const auto& [name, value, quote] : attributes_) {
      if (name != own && !IsListed(kAlwaysText, name)) continue;
      const std::string_view text = value.In(source_);
      // Keywords are no sentence. But a template's comma is not theirs.
      if (name != own || !has_keywords || text.find_first_of("{<") != text.npos) {
        tag_.labels.push_back({value, quote});
        continue;
      }
      for (const std::string_view word : absl::StrSplit(text, ',')) {
        tag_.labels.push_back({Range{0, word.size()}.Shifted(word.data() - source_.data()), quote});
      }
    }
  }

  // Makes the element say what it will hold. `language` is null unless it names the source's.
  void Relabel(const Attribute* language) {
    const auto [source, target] = reader_.languages();
    const Attribute* dir = Find("dir");
    if (language == nullptr && (dir == nullptr || !tag_.block || source.empty())) return;
    const std::string_view direction = DirectionOf(target);
    const std::string said = ValueOf("dir");
    if (dir != nullptr && IsListed(" ltr rtl ", said) && said != direction &&
        (language != nullptr || said == DirectionOf(source))) {
      tag_.edits.push_back({dir->value, std::string(direction)});
    }
    if (language == nullptr) return;
    for (const Attribute& attribute : attributes_) {
      if (!IsListed(" lang xml:lang ", attribute.name) || attribute.value.empty()) continue;
      tag_.edits.push_back({attribute.value, std::string(target)});
    }
    const bool is_html = reader_.format() != Format::kXml || reader_.IsNamed(tag_, " html ");
    if (dir == nullptr && direction == "rtl" && is_html) {
      tag_.edits.push_back({tag_.name, absl::StrCat(tag_.name.In(source_), " dir=\"rtl\"")});
    }
  }

  const std::span<const Attribute> attributes_;
  const TagReader& reader_;
  const std::string_view source_;
  Tag& tag_;
};

}  // namespace

void ApplyAttributes(std::span<const Attribute> attributes, const TagReader& reader, Tag& tag) {
  if (!attributes.empty()) AttributeReader(attributes, reader, tag).Run();
}

}  // namespace tercuman::text
