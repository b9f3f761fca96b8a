#include "client/files/languages.h"

#include <unicode/locid.h>
#include <unicode/plurrule.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

constexpr int kLargestSample = 1000;

// Each way in which CLDR's languages divide the whole numbers, but for Cornish's.
constexpr std::string_view kGettextHeaders[] = {
    "nplurals=1; plural=0;",
    "nplurals=2; plural=(n != 1);",
    "nplurals=2; plural=(n > 1);",
    "nplurals=2; plural=(n%10!=1 || n%100==11);",
    "nplurals=2; plural=(n%10==4 || n%10==6 || n%10==9);",
    "nplurals=2; plural=(n>1 && (n<11 || n>99));",
    "nplurals=3; plural=(n==0 ? 0 : n==1 ? 1 : 2);",
    "nplurals=3; plural=(n==1 ? 0 : n==2 ? 1 : 2);",
    "nplurals=3; plural=(n<=1 ? 0 : n<=10 ? 1 : 2);",
    "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);",
    "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);",
    "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);",
    ("nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : "
     "n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);"),
    "nplurals=3; plural=(n%10==0 || (n%100>=11 && n%100<=19) ? 2 : n%10==1 ? 0 : 1);",
    "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);",
    "nplurals=4; plural=(n==1 || n==11 ? 0 : n==2 || n==12 ? 1 : n>2 && n<20 ? 2 : 3);",
    "nplurals=4; plural=(n%10==1 ? 0 : n%10==2 ? 1 : n%20==0 ? 2 : 3);",
    "nplurals=5; plural=(n==1 ? 0 : n==2 ? 1 : n>=3 && n<=6 ? 2 : n>=7 && n<=10 ? 3 : 4);",
    ("nplurals=5; plural=(n==1 ? 0 : n==2 ? 1 : n==0 || (n%100>=3 && n%100<=10) ? 2 : "
     "n%100>=11 && n%100<=19 ? 3 : 4);"),
    ("nplurals=4; plural=(n%100/10==1 || n%100/10==7 || n%100/10==9 ? 3 : n%10==1 ? 0 : "
     "n%10==2 ? 1 : n%10==3 || n%10==4 || n%10==9 ? 2 : 3);"),
    "nplurals=6; plural=(n<=3 ? n : n==6 ? 4 : 5);",
    ("nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : "
     "n%100>=11 ? 4 : 5);"),
};

icu::Locale LocaleOf(std::string_view tag) {
  return icu::Locale::createCanonical(std::string(tag.substr(0, tag.find_first_of("@."))).c_str());
}

std::string ScriptOf(std::string_view tag) {
  UErrorCode status = U_ZERO_ERROR;
  icu::Locale locale = LocaleOf(tag);
  locale.addLikelySubtags(status);
  return locale.getScript();
}

// The value of one of gettext's plural expressions, which are C's with the one variable n.
class Expression {
 public:
  static std::optional<uint64_t> Evaluate(std::string_view text, uint64_t n) {
    Expression expression(text, n);
    const uint64_t value = expression.Conditional();
    if (expression.failed_ || !absl::StripAsciiWhitespace(expression.rest_).empty()) return {};
    return value;
  }

 private:
  Expression(std::string_view text, uint64_t n) : rest_(text), n_(n) {}

  bool Take(std::string_view sign) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, sign);
  }

  uint64_t Conditional() {
    const uint64_t condition = Binary(0);
    if (!Take("?")) return condition;
    const uint64_t yes = Conditional();
    failed_ |= !Take(":");
    const uint64_t no = Conditional();
    return condition != 0 ? yes : no;
  }

  // Reads the operators that bind at least as tightly as `level`.
  uint64_t Binary(int level) {
    using N = uint64_t;
    static constexpr struct {
      std::string_view sign;
      int level;
      N (*apply)(N, N);
    } kOperators[] = {
        {"||", 0, [](N a, N b) -> N { return a != 0 || b != 0; }},
        {"&&", 1, [](N a, N b) -> N { return a != 0 && b != 0; }},
        {"==", 2, [](N a, N b) -> N { return a == b; }},
        {"!=", 2, [](N a, N b) -> N { return a != b; }},
        {"<=", 3, [](N a, N b) -> N { return a <= b; }},
        {">=", 3, [](N a, N b) -> N { return a >= b; }},
        {"<", 3, [](N a, N b) -> N { return a < b; }},
        {">", 3, [](N a, N b) -> N { return a > b; }},
        {"+", 4, [](N a, N b) { return a + b; }},
        {"-", 4, [](N a, N b) { return a - b; }},
        {"*", 5, [](N a, N b) { return a * b; }},
        {"/", 5, [](N a, N b) { return b == 0 ? 0 : a / b; }},
        {"%", 5, [](N a, N b) { return b == 0 ? 0 : a % b; }},
    };
    N value = Operand();
    while (true) {
      const auto* found = std::ranges::find_if(
          kOperators, [&](const auto& known) { return known.level >= level && Take(known.sign); });
      if (found == std::end(kOperators)) return value;
      value = found->apply(value, Binary(found->level + 1));
    }
  }

  uint64_t Operand() {
    if (Take("!")) return Operand() == 0;
    if (Take("n")) return n_;
    uint64_t value = 0;
    if (Take("(")) {
      value = Conditional();
      failed_ |= !Take(")");
      return value;
    }
    failed_ |= rest_.empty() || !absl::ascii_isdigit(rest_[0]);
    for (; !rest_.empty() && absl::ascii_isdigit(rest_[0]); rest_.remove_prefix(1)) {
      value = 10 * value + (rest_[0] - '0');
    }
    return value;
  }

  std::string_view rest_;
  const uint64_t n_;
  bool failed_ = false;
};

std::set<std::vector<int>> Partition(const PluralForms& forms) {
  std::set<std::vector<int>> partition;
  for (const PluralForm& form : forms) {
    if (!form.numbers.empty()) partition.insert(form.numbers);
  }
  return partition;
}

}  // namespace

bool IsLanguageTag(std::string_view name) {
  static const RE2 shape(R"([a-z]{2}(?:[-_][A-Za-z]{4})?(?:[-_][A-Za-z]{2})?)");
  return RE2::FullMatch(name, shape) && *LocaleOf(name).getISO3Language() != '\0';
}

bool IsOtherLanguage(std::string_view tag, std::string_view target) {
  const std::string language = LocaleOf(tag).getLanguage();
  const bool is_code = language.size() == 2 || language.size() == 3;
  if (!is_code) return false;
  if (language != LocaleOf(target).getLanguage()) return true;
  return language == "zh" && ScriptOf(tag) != ScriptOf(target);
}

std::string PosixTag(std::string_view tag) { return LocaleOf(tag).getBaseName(); }

std::string Bcp47Tag(std::string_view tag) {
  std::string name = PosixTag(tag);
  std::ranges::replace(name, '_', '-');
  return name;
}

PluralForms FormsOfLanguage(std::string_view language, bool ordinal) {
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::PluralRules> rules(
      icu::PluralRules::forLocale(LocaleOf(language.empty() ? "en" : language),
                                  ordinal ? UPLURAL_TYPE_ORDINAL : UPLURAL_TYPE_CARDINAL, status));
  if (U_FAILURE(status)) return {{"other"}};
  PluralForms forms;
  for (const std::string_view name : kCategories) {
    if (rules->isKeyword(icu::UnicodeString::fromUTF8(name))) forms.push_back({std::string(name)});
  }
  for (int i = 1; i <= kLargestSample + 1; ++i) {
    const int number = i % (kLargestSample + 1);
    std::string name;
    rules->select(number).toUTF8String(name);
    std::ranges::find(forms, name, &PluralForm::name)->numbers.push_back(number);
  }
  return forms;
}

std::optional<PluralForms> FormsOfGettextHeader(std::string_view header) {
  static const RE2 shape(R"(\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]{1,1000})[;\s]*)");
  size_t count = 0;
  std::string_view expression;
  if (!RE2::FullMatch(header, shape, &count, &expression)) return std::nullopt;
  PluralForms forms;
  while (forms.size() < count) forms.push_back({absl::StrCat(forms.size())});
  for (int i = 1; i <= kLargestSample + 1; ++i) {
    const int number = i % (kLargestSample + 1);
    const std::optional<uint64_t> index = Expression::Evaluate(expression, number);
    if (!index || *index >= count) return std::nullopt;
    forms[*index].numbers.push_back(number);
  }
  return forms;
}

std::string GettextHeaderOfLanguage(std::string_view language) {
  const auto wanted = Partition(FormsOfLanguage(language));
  const std::string start = absl::StrCat("nplurals=", wanted.size());
  for (const std::string_view header : kGettextHeaders) {
    if (!header.starts_with(start)) continue;
    if (Partition(FormsOfGettextHeader(header).value_or(PluralForms())) == wanted) {
      return std::string(header);
    }
  }
  return "";
}

}  // namespace tercuman::client::files
