// Messages with ICU's plural, selectordinal and select arguments.

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/files/message.h"
#include "engine/text/messages.h"
#include "engine/text/unicode.h"

namespace tercuman::client::files {
namespace {

using text::Range;

// Each level can multiply the branches by six. Deeper ones keep the branches that they have.
constexpr int kDeepestWithNewForms = 3;
constexpr int kDeepest = 16;
constexpr size_t kLongestSurroundings = 500;

struct Argument {
  std::string head;  // "{n, plural,", with any offset.
  std::string type;
  std::string separator;  // The white space before a selector.
  std::string tail;       // With the closing brace.
  bool has_offset = false;
  std::vector<std::pair<std::string, std::string>> branches;  // Selectors and their messages.
};

// `around` are the words before and after the argument, which move into each branch.
Argument ReadArgument(std::string_view source, const text::Message& message,
                      std::pair<std::string_view, std::string_view> around) {
  Argument argument;
  size_t at = message.range.begin;
  for (const Range branch : message.branches) {
    const std::string_view before =
        absl::StripTrailingAsciiWhitespace(Range{at, branch.begin - 1}.In(source));
    const size_t selector = before.find_last_of(", \t\r\n") + 1;  // npos gives 0.
    if (argument.branches.empty()) {
      argument.head = absl::StripTrailingAsciiWhitespace(before.substr(0, selector));
      argument.separator = Range{argument.head.size(), selector}.In(before);
    }
    argument.branches.emplace_back(before.substr(selector),
                                   absl::StrCat(around.first, branch.In(source), around.second));
    at = branch.end + 1;
  }
  const std::vector<std::string_view> fields = absl::StrSplit(argument.head, ',');
  argument.type = absl::StripAsciiWhitespace(fields[1]);
  argument.has_offset = absl::StrContains(fields.back(), "offset");
  if (argument.separator.empty()) argument.separator = " ";
  argument.tail = Range{at, message.range.end}.In(source);
  return argument;
}

class IcuTranslator {
 public:
  IcuTranslator(Desk& desk, const MessageTranslator& translator, Dialect dialect)
      : desk_(desk), translator_(translator), dialect_(dialect) {}

  struct Scope {
    int depth = 0;
    bool in_plural = false;  // "#" is the number.
    std::optional<Sample> sample;
  };

  std::string Translate(std::string_view source, const Scope& scope) {
    std::vector<text::Message> arguments;
    text::MessageFinder finder(source);
    for (size_t at = source.find('{'); at != source.npos; at = source.find('{', at + 1)) {
      if (std::optional<text::Message> found = finder.At(at)) {
        at = found->range.end - 1;
        arguments.push_back(*std::move(found));
      }
    }
    if (!arguments.empty() && scope.depth >= kDeepest) {
      desk_.Warn("untranslated");
      return std::string(source);
    }
    if (arguments.size() == 1) {
      // A sentence translates best whole, so the words around its one argument move inside.
      const std::string_view before = source.substr(0, arguments[0].range.begin);
      const std::string_view after = source.substr(arguments[0].range.end);
      const std::string around = absl::StrCat(before, after);
      if (text::HasLetter(around) && around.size() <= kLongestSurroundings &&
          !absl::StrContains(around, '#') && !before.ends_with('\'') && !after.ends_with('\'') &&
          !HasTicket(around)) {
        return Write(ReadArgument(source, arguments[0], {before, after}), scope);
      }
    }

    Shelf shelf('m');
    std::string flat;
    size_t at = 0;
    const bool has_syntax = scope.depth > 0 || !arguments.empty();
    const auto add_text = [&](size_t end) {
      const std::string_view text = Range{at, end}.In(source);
      flat += has_syntax ? ShelveSyntax(text, scope.in_plural, shelf) : text;
    };
    for (const text::Message& argument : arguments) {
      add_text(argument.range.begin);
      flat +=
          shelf.Put({Token::Kind::kPlaceholder, Write(ReadArgument(source, argument, {}), scope)});
      at = argument.range.end;
    }
    add_text(source.size());
    std::string translation = TranslateSimple(desk_, flat, dialect_, scope.sample);
    if (has_syntax && absl::StrContains(source, "''")) {
      absl::StrReplaceAll({{"'", "''"}}, &translation);
    }
    return shelf.Restore(translation).value_or(std::string(source));
  }

 private:
  static std::string ShelveSyntax(std::string_view text, bool in_plural, Shelf& shelf) {
    std::string flat;
    for (size_t at = 0; at < text.size(); ++at) {
      const bool is_number = in_plural && text[at] == '#' && text::CharBefore(text, at) != '&';
      if (text.substr(at, 2) == "''") {
        flat += text[++at];
      } else if (const size_t size = is_number ? 1 : text::QuotedSyntaxSize(text.substr(at))) {
        flat += shelf.Put(
            {Token::Kind::kPlaceholder, std::string(text.substr(at, size)), "", is_number});
        at += size - 1;
      } else {
        flat += text[at];
      }
    }
    return flat;
  }

  std::string Write(const Argument& argument, const Scope& outer) {
    const bool is_select = argument.type == "select";
    const bool ordinal = argument.type == "selectordinal";
    // Any other selector is there for a reason: Flutter takes "zero" for 0 in every language.
    const auto is_category = [&](const std::string& selector) {
      return std::ranges::count(translator_.source_forms(ordinal), selector, &PluralForm::name) +
                 std::ranges::count(translator_.target_forms(ordinal), selector,
                                    &PluralForm::name) >
             0;
    };
    std::string written = argument.head;
    const auto add = [&](std::string_view selector, std::string_view source,
                         const std::optional<Sample>& sample) {
      const Scope scope = {outer.depth + 1, outer.in_plural || !is_select, sample};
      absl::StrAppend(&written, argument.separator, selector, " {", Translate(source, scope), "}");
    };

    SourceForms forms;
    std::set<int> exact;
    for (const auto& [selector, source] : argument.branches) {
      int number = 0;
      if (is_select) {
        add(selector, source, outer.sample);
      } else if (selector.starts_with('=') && !argument.has_offset &&
                 absl::SimpleAtoi(selector.substr(1), &number)) {
        exact.insert(number);
        add(selector, source, Sample{number});
      } else if (!is_category(selector) || outer.depth >= kDeepestWithNewForms) {
        add(selector, source, std::nullopt);
      } else {
        forms.emplace(selector, source);
      }
    }
    for (const PluralForm& form : translator_.target_forms(ordinal)) {
      const bool is_covered =
          form.name != "other" && !form.numbers.empty() &&
          std::ranges::all_of(form.numbers, [&](int number) { return exact.contains(number); });
      if (forms.empty() || is_covered) continue;
      const MessageTranslator::Choice choice = translator_.Choose(form, forms, ordinal);
      add(form.name, forms[choice.category], choice.sample);
    }
    return written + argument.tail;
  }

  Desk& desk_;
  const MessageTranslator& translator_;
  const Dialect dialect_;
};

}  // namespace

std::string TranslateIcu(Desk& desk, const MessageTranslator& translator, std::string_view message,
                         Dialect dialect, const std::optional<Sample>& sample) {
  return IcuTranslator(desk, translator, dialect).Translate(message, {.sample = sample});
}

}  // namespace tercuman::client::files
