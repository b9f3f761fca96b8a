#include "server/http/libretranslate.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "engine/base/quoted.h"
#include "engine/base/status_macros.h"

namespace tercuman::server::libretranslate {
namespace {

using Json = nlohmann::json;

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Empty if the field is absent.
absl::StatusOr<std::string> ReadOne(const Fields& fields, std::string_view name,
                                    Field::Kind widest = Field::Kind::kText) {
  const auto found = fields.find(name);
  if (found == fields.end()) return "";
  if (found->second.is_list || found->second.kind > widest) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " must be one ", widest == Field::Kind::kText ? "string." : "number."));
  }
  return std::string(absl::StripAsciiWhitespace(found->second.values.front()));
}

absl::StatusOr<Field> TakeTexts(Fields& fields) {
  const auto found = fields.find("q");
  if (found == fields.end()) return absl::InvalidArgumentError("q, the text, is missing.");
  if (found->second.kind == Field::Kind::kText) return std::move(found->second);
  return absl::InvalidArgumentError("q must be a string, or an array of strings.");
}

absl::StatusOr<Format> ReadFormat(const Fields& fields) {
  TERCUMAN_ASSIGN_OR_RETURN(const std::string format, ReadOne(fields, "format"));
  if (format.empty() || absl::EqualsIgnoreCase(format, "text")) return Format::kPlain;
  if (absl::EqualsIgnoreCase(format, "html")) return Format::kHtml;
  return absl::InvalidArgumentError(
      absl::StrCat("format is ", Quoted(format), ". Give text or html."));
}

absl::StatusOr<std::string> ReadCode(const Fields& fields, std::string_view name) {
  TERCUMAN_ASSIGN_OR_RETURN(std::string code, ReadOne(fields, name));
  if (name == "source" && absl::EqualsIgnoreCase(code, "auto")) return "auto";
  if (code.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(name, " is missing. Give a code from /languages",
                                                   name == "source" ? ", or auto." : "."));
  }
  // LibreTranslate's own codes, which are in no standard.
  if (absl::EqualsIgnoreCase(code, "zt")) return "zh-Hant";
  if (absl::EqualsIgnoreCase(code, "pb")) return "pt-BR";
  TERCUMAN_RETURN_IF_ERROR(ReadLanguage(name, code).status());  // Under this field's name.
  return code;
}

absl::StatusOr<int> ReadAlternatives(const Fields& fields) {
  TERCUMAN_ASSIGN_OR_RETURN(const std::string text,
                            ReadOne(fields, "alternatives", Field::Kind::kNumber));
  int count = 0;
  if (text.empty() || absl::SimpleAtoi(absl::StripSuffix(text, ".0"), &count)) return count;
  return absl::InvalidArgumentError(
      absl::StrCat("alternatives is ", Quoted(text), ". Give a small whole number."));
}

// Clients compare codes as they are, so a script or a region gets its capitals. None is "und".
std::string Code(const std::string& language) {
  UErrorCode error = U_ZERO_ERROR;
  return icu::Locale(language.c_str()).toLanguageTag<std::string>(error);
}

// Discourse looks for the first name of Simplified Chinese, and Weblate for the second.
std::vector<std::string> Codes(const std::string& language) {
  if (language == "zh") return {"zh", "zh-Hans"};
  return {Code(language)};
}

Json Named(const std::string& code) {
  icu::UnicodeString name;
  std::string utf8;
  icu::Locale(code.c_str()).getDisplayName(icu::Locale::getEnglish(), name).toUTF8String(utf8);
  return {{"code", code}, {"name", utf8}};
}

Json Detected(const Detection& detection) {
  return {{"language", Code(detection.language)}, {"confidence", detection.confidence()}};
}

}  // namespace

absl::StatusOr<std::string> ReadKey(const Fields& fields) { return ReadOne(fields, "api_key"); }

absl::StatusOr<Question> ReadTranslate(Fields fields) {
  TERCUMAN_ASSIGN_OR_RETURN(Field texts, TakeTexts(fields));
  TranslateRequest request{.texts = std::move(texts.values)};
  TERCUMAN_ASSIGN_OR_RETURN(request.source_language, ReadCode(fields, "source"));
  TERCUMAN_ASSIGN_OR_RETURN(request.target_language, ReadCode(fields, "target"));
  TERCUMAN_ASSIGN_OR_RETURN(request.format, ReadFormat(fields));
  TERCUMAN_ASSIGN_OR_RETURN(request.decoding.alternatives, ReadAlternatives(fields));
  const Shape shape = {.lists = texts.is_list,
                       .detections = request.source_language == "auto",
                       .alternatives = request.decoding.alternatives > 0};
  return Question{std::move(request), shape};
}

absl::StatusOr<DetectRequest> ReadDetect(Fields fields) {
  TERCUMAN_ASSIGN_OR_RETURN(Field texts, TakeTexts(fields));
  TERCUMAN_ASSIGN_OR_RETURN(const Format format, ReadFormat(fields));
  return DetectRequest{std::move(texts.values), format};
}

std::string WriteTranslations(const TranslateReply& reply, Shape shape) {
  Json result = Json::object();
  const auto column = [&](const char* name,
                          const std::function<Json(const Translation&, size_t)>& of) {
    Json values = Json::array();
    for (const Translation& translation : reply.response.translations)
      values.push_back(of(translation, values.size()));
    result[name] = std::move(shape.lists ? values : values.front());
  };
  const Itinerary& itinerary = *reply.itinerary;
  column("translatedText", [](const Translation& translation, size_t) { return translation.text; });
  column("warnings", [&](const Translation& translation, size_t text) {
    return itinerary.WarningNames(text, translation);
  });
  if (shape.detections) {
    column("detectedLanguage", [&](const Translation&, size_t text) {
      return Detected(itinerary.texts[text].detection);
    });
  }
  if (shape.alternatives) {
    column("alternatives", [](const Translation& translation, size_t) {
      Json texts = Json::array();
      for (const Alternative& other : translation.alternatives) texts.push_back(other.text);
      return texts;
    });
  }
  return Dump(result);
}

std::string WriteDetections(const std::vector<Detection>& detections) {
  Json result = Json::array();
  for (const Detection& detection : detections) result.push_back(Detected(detection));
  return Dump(result);
}

// A language that is only a target is listed too: clients look for both ends of a pair here.
std::string WriteLanguages(const Catalog& catalog) {
  std::map<std::string, std::set<std::string>> targets;
  const auto add = [&targets](const std::string& from, const std::string& into) {
    for (const std::string& target : Codes(into)) {
      targets[target];
      for (const std::string& source : Codes(from)) targets[source].insert(target);
    }
  };
  for (const ServedModel& model : catalog) {
    for (const Direction& pair : model.loaded->directions)
      add(pair.source_language, pair.target_language);
  }
  for (const Route& route : PivotRoutes(catalog)) {
    add(route.front().languages().source_language, route.back().languages().target_language);
  }
  Json result = Json::array();
  for (const auto& [code, reached] : targets) result.emplace_back(Named(code))["targets"] = reached;
  return Dump(result);
}

std::string WriteSettings(const Catalog& catalog, bool needs_key, size_t max_request_bytes) {
  const auto first = std::ranges::find_if(
      catalog, [](const auto& model) { return !model.loaded->directions.empty(); });
  const Direction pair = first == catalog.end() ? Direction() : first->loaded->directions.front();
  return Dump({{"apiKeys", needs_key},
               {"keyRequired", needs_key},
               {"charLimit", max_request_bytes / 4},  // That many fit in any script.
               {"frontendTimeout", 250},
               {"language",
                {{"source", Named(Code(pair.source_language))},
                 {"target", Named(Code(pair.target_language))}}},
               {"suggestions", false},
               {"filesTranslation", false},
               {"supportedFilesFormat", Json::array()}});
}

std::string WriteError(std::string_view message, std::string_view code) {
  Json result = {{"error", message}};
  if (!code.empty()) result["code"] = code;
  return Dump(result);
}

}  // namespace tercuman::server::libretranslate
