#include "client/files/format.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "engine/text/unicode.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using enum FileFormat::Kind;

constexpr std::string_view kInXml = R"(^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+))";
constexpr std::string_view kInHtml =
    R"((?i)<(?:meta\s[^>]*charset|\?xml[^>]*\sencoding)\s*=\s*["']?([\w.:-]+))";
constexpr std::string_view kInPo = R"re((?i)"Content-Type:[^"]*charset=([\w.:-]+))re";

constexpr FileFormat kFormats[] = {
    {"plain", " .txt .text ", kLines, "", ReadPlain},
    {"html", " .html .htm .xhtml ", kDocument, "html", ReadHtml, kInHtml},
    {"xml", " .xml ", kDocument, "xml", ReadXml, kInXml},
    {"markdown", " .md .markdown ", kDocument, "markdown", ReadMarkdown},
    {"srt", " .srt ", kSubtitles, "html", ReadSrt},
    {"vtt", " .vtt ", kSubtitles, "html", ReadVtt},
    {"po", " .po .pot ", kCatalogue, "html", ReadPo, kInPo},
    {"xliff", " .xlf .xliff ", kCatalogue, "html", ReadXliff, kInXml},
    {"android", "", kCatalogue, "html", ReadAndroid, kInXml},
    {"json", " .json .arb ", kCatalogue, "html", ReadJson},
};

std::string RootElement(const std::string& path) {
  static const RE2 root(R"((?s)^[^<]*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>))"
                        R"(\s*)*<(?:\w+:)?([\w.-]+))",
                        RE2::Latin1);
  std::string head = PeekAtFile(path);
  std::erase(head, '\0');  // This makes ASCII of UTF-16.
  std::string name;
  RE2::PartialMatch(head, root, &name);
  return name;
}

}  // namespace

absl::Status WrongLanguage(const Input& file, int64_t line, std::string_view language,
                           std::string_view target) {
  return file.Error(line, absl::StrCat("This file is for ", language, ", not ", target,
                                       ". Give another --output."));
}

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  for (const FileFormat& format : kFormats) names.emplace_back(format.name);
  return names;
}

const FileFormat* FormatNamed(std::string_view name) {
  for (const FileFormat& format : kFormats) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

const FileFormat* FormatOfFile(const std::string& path) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  if (extension.empty()) return nullptr;
  if (extension == ".xml") {
    const std::string root = RootElement(path);
    return FormatNamed(root == "resources" ? "android" : root == "xliff" ? "xliff" : "xml");
  }
  for (const FileFormat& format : kFormats) {
    if (text::IsListed(format.extensions, extension)) return &format;
  }
  return nullptr;
}

}  // namespace tercuman::client::files
