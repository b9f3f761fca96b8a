#include "client/eval/tokenizer.h"

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace tercuman::client {
namespace {

using Text = std::u32string;
using Test = bool (*)(char32_t);

bool IsSpace(char32_t c) { return u_isspace(c) != 0; }
bool IsDigit(char32_t c) { return c >= '0' && c <= '9'; }
bool IsNotDigit(char32_t c) { return !IsDigit(c); }
bool IsStop(char32_t c) { return c == '.' || c == ','; }
bool IsHyphen(char32_t c) { return c == '-'; }

// The ASCII punctuation that is a token wherever it stands.
bool IsSymbol(char32_t c) {
  return c < 128 && absl::ascii_ispunct(c) && !IsStop(c) && !IsHyphen(c) && c != '\'';
}

// sacreBLEU's set has the general punctuation and the symbols, but no ideograph past U+FFFF.
bool StandsAloneInChinese(char32_t c) {
  static constexpr std::pair<char32_t, char32_t> kRanges[] = {
      {0x2001, 0x2A6D}, {0x2E80, 0x2FDF}, {0x2FF0, 0x303F}, {0x3100, 0x312F}, {0x31A0, 0x31EF},
      {0x3200, 0x4DB5}, {0x4E00, 0x9FBB}, {0xF900, 0xFA2D}, {0xFA30, 0xFA6A}, {0xFA70, 0xFAD9},
      {0xFE10, 0xFE1F}, {0xFE30, 0xFE4F}, {0xFF00, 0xFFEF}};
  return std::ranges::any_of(kRanges,
                             [c](auto range) { return range.first <= c && c <= range.second; });
}

Text Decode(std::string_view line) {
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8(line);
  Text text;
  for (int32_t at = 0; at < units.length(); at = units.moveIndex32(at, 1))
    text.push_back(units.char32At(at));
  return text;
}

Text Trim(Text text) {
  while (!text.empty() && IsSpace(text.back())) text.pop_back();
  text.erase(text.begin(), std::ranges::find_if_not(text, IsSpace));
  return text;
}

Text SetApart(const Text& text, Test alone) {
  Text spaced;
  for (const char32_t c : text) {
    if (alone(c)) {
      spaced += {' ', c, ' '};
    } else {
      spaced += c;
    }
  }
  return spaced;
}

// Sets one character of each pair of neighbours apart, as SetApart does. Pairs do not overlap.
enum class Apart { kFirst, kSecond };
Text SetApartInPairs(const Text& text, Test first, Test second, Apart which) {
  Text spaced;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i + 1 == text.size() || !first(text[i]) || !second(text[i + 1])) {
      spaced += text[i];
      continue;
    }
    if (which == Apart::kFirst) spaced += ' ';
    spaced += {text[i], ' ', text[i + 1]};
    if (which == Apart::kSecond) spaced += ' ';
    ++i;
  }
  return spaced;
}

// "3.5", "1,000", "don't" and "well-known" stay whole.
Text SetPunctuationApart(Text text) {
  text = SetApart(text, IsSymbol);
  text = SetApartInPairs(text, IsNotDigit, IsStop, Apart::kSecond);
  text = SetApartInPairs(text, IsStop, IsNotDigit, Apart::kFirst);
  return SetApartInPairs(text, IsDigit, IsHyphen, Apart::kSecond);
}

// mteval read SGML. The order matters: "&amp;lt;" becomes "<".
std::string WithoutSgml(std::string line) {
  static constexpr std::pair<std::string_view, std::string_view> kReplacements[] = {
      {"<skipped>", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}};
  for (const auto& replacement : kReplacements) line = absl::StrReplaceAll(line, {replacement});
  return line;
}

Text Spaced(std::string_view line, std::string_view tokenizer) {
  if (tokenizer == "char") return SetApart(Decode(line), [](char32_t) { return true; });
  if (tokenizer == "zh") {
    return SetPunctuationApart(SetApart(Trim(Decode(line)), StandsAloneInChinese));
  }
  return SetPunctuationApart(Decode(WithoutSgml(absl::StrCat(" ", line, " "))));
}

}  // namespace

std::string DefaultTokenizer(std::string_view language) {
  const std::string code = absl::AsciiStrToLower(language.substr(0, language.find_first_of("-_")));
  for (const char* chinese : {"zh", "zho", "chi", "cmn", "yue"}) {
    if (code == chinese) return "zh";
  }
  // For these sacreBLEU takes MeCab and a dictionary, which we do not ship.
  for (const char* other : {"ja", "jpn", "ko", "kor"}) {
    if (code == other) return "char";
  }
  return "13a";
}

std::vector<Text> Tokenize(std::string_view line, std::string_view tokenizer) {
  std::vector<Text> tokens(1);
  for (const char32_t c : Spaced(line, tokenizer)) {
    if (!IsSpace(c)) {
      tokens.back() += c;
    } else if (!tokens.back().empty()) {
      tokens.emplace_back();
    }
  }
  if (tokens.back().empty()) tokens.pop_back();
  return tokens;
}

Text VisibleCharacters(std::string_view line) {
  Text text = Decode(line);
  std::erase_if(text, IsSpace);
  return text;
}

}  // namespace tercuman::client
