#include "server/http/fields.h"

#include <utf8_validity.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engine/base/quoted.h"
#include "engine/base/status_macros.h"

namespace tercuman::server {
namespace {

using Json = nlohmann::json;

class Collector {
 public:
  // A field keeps one value more than `max_values` at most: an empty one takes 32 bytes.
  Collector(std::span<const std::string_view> names, size_t max_values)
      : names_(names), max_values_(max_values) {}

  // Null for a field that is not wanted.
  Field* Find(std::string_view name) {
    return std::ranges::count(names_, name) > 0 ? &fields[std::string(name)] : nullptr;
  }

  void Add(std::string_view name, std::string value, Field::Kind kind = Field::Kind::kText) {
    Field* field = Find(name);
    if (field == nullptr) return;
    field->kind = std::max(field->kind, kind);
    if (field->kind == Field::Kind::kOther || field->values.size() > max_values_) return;
    field->is_list |= !field->values.empty();
    field->values.push_back(std::move(value));
  }

  Fields fields;

 private:
  const std::span<const std::string_view> names_;
  const size_t max_values_;
};

// It builds no tree, which for a body of brackets would be a hundred times the body's size.
class JsonReader final : public nlohmann::json_sax<Json> {
 public:
  explicit JsonReader(Collector& collector) : collector_(collector) {}

  bool null() override { return depth_ == 1 || Value("", Field::Kind::kOther); }
  bool boolean(bool) override { return Value("", Field::Kind::kOther); }
  bool binary(binary_t&) override { return false; }
  bool number_integer(number_integer_t value) override { return Number(absl::StrCat(value)); }
  bool number_unsigned(number_unsigned_t value) override { return Number(absl::StrCat(value)); }
  bool number_float(number_float_t, const string_t& text) override { return Number(text); }
  bool string(string_t& text) override { return Value(std::move(text), Field::Kind::kText); }

  bool start_object(size_t) override { return depth_++ == 0 || Value("", Field::Kind::kOther); }
  bool end_object() override { return --depth_ >= 0; }

  bool start_array(size_t) override {
    if (depth_ == 0) return false;
    if (depth_++ > 1) return Value("", Field::Kind::kOther);
    if (Field* field = collector_.Find(name_)) field->is_list = true;
    return true;
  }
  bool end_array() override { return end_object(); }

  bool key(string_t& name) override {
    if (depth_ == 1) name_ = name;
    return true;
  }

  bool parse_error(size_t, const std::string&, const Json::exception& failure) override {
    // Between the exception's name and a quotation of any length.
    const std::string_view text = failure.what();
    const std::string_view cause =
        text.substr(0, text.find("; last read")).substr(text.find(' ') + 1, 200);
    error = absl::StrCat("The body is not JSON: ", cause, ".");
    return false;
  }

  std::string error = "The body must be a JSON object.";

 private:
  bool Number(std::string text) { return Value(std::move(text), Field::Kind::kNumber); }

  bool Value(std::string text, Field::Kind kind) {
    collector_.Add(name_, std::move(text), kind);
    return depth_ > 0;
  }

  Collector& collector_;
  int depth_ = 0;
  std::string name_;
};

// A percent sign that starts no escape stands for itself, as it does in a browser.
std::string Unescape(std::string_view text) {
  std::string plain;
  std::string byte;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() &&
        absl::HexStringToBytes(text.substr(i + 1, 2), &byte)) {
      plain += byte;
      i += 2;
    } else {
      plain += text[i] == '+' ? ' ' : text[i];
    }
  }
  return plain;
}

std::pair<std::string_view, std::string_view> SplitAt(std::string_view text,
                                                      std::string_view mark) {
  return absl::StrSplit(text, absl::MaxSplits(mark, 1));
}

void ReadUrlEncoded(std::string_view form, Collector& collector) {
  for (const std::string_view pair : absl::StrSplit(form, '&', absl::SkipEmpty())) {
    const auto [name, value] = SplitAt(pair, "=");
    collector.Add(Unescape(name), Unescape(value));
  }
}

// Of a header such as: form-data; name="q"
std::string_view Parameter(std::string_view header, std::string_view wanted) {
  for (const std::string_view part : absl::StrSplit(header, ';')) {
    const auto [name, value] = SplitAt(absl::StripAsciiWhitespace(part), "=");
    if (absl::EqualsIgnoreCase(name, wanted))
      return absl::StripSuffix(absl::StripPrefix(value, "\""), "\"");
  }
  return {};
}

absl::Status ReadMultipart(std::string_view body, std::string_view boundary, Collector& collector) {
  constexpr size_t kLongestBoundary = 70;
  if (boundary.empty() || boundary.size() > kLongestBoundary) {
    return absl::InvalidArgumentError("Content-Type needs a boundary of 1 to 70 characters.");
  }
  const std::string delimiter = absl::StrCat("\r\n--", boundary);
  const std::string_view parts = SplitAt(body, std::string_view(delimiter).substr(2)).second;
  for (const std::string_view part : absl::StrSplit(parts, delimiter)) {
    if (part.starts_with("--")) return absl::OkStatus();
    const auto [head, content] = SplitAt(part, "\r\n\r\n");
    for (const std::string_view line : absl::StrSplit(head, "\r\n")) {
      if (!absl::StartsWithIgnoreCase(line, "content-disposition:")) continue;
      collector.Add(Parameter(line, "name"), std::string(content));
      break;
    }
  }
  return absl::InvalidArgumentError("The multipart body lacks its closing boundary.");
}

absl::Status ReadBody(const HttpRequest& request, Collector& collector) {
  const std::string_view body = request.body;
  if (body.empty()) return absl::OkStatus();
  const std::string_view header = request.Header("content-type");
  const std::string type =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(SplitAt(header, ";").first));
  if (type == "multipart/form-data")
    return ReadMultipart(body, Parameter(header, "boundary"), collector);
  // curl and fetch send JSON under other types unless they are told better.
  if (type.ends_with("json") || absl::StripLeadingAsciiWhitespace(body).starts_with('{')) {
    JsonReader reader(collector);
    return Json::sax_parse(body, &reader) ? absl::OkStatus()
                                          : absl::InvalidArgumentError(reader.error);
  }
  if (!type.empty() && type != "application/x-www-form-urlencoded") {
    return absl::InvalidArgumentError(
        absl::StrCat("Content-Type is ", Quoted(type), ". Send application/json or a form."));
  }
  ReadUrlEncoded(body, collector);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Fields> ReadFields(const HttpRequest& request,
                                  std::span<const std::string_view> names, size_t max_texts) {
  Collector body(names, max_texts);
  Collector query(names, max_texts);
  TERCUMAN_RETURN_IF_ERROR(ReadBody(request, body));
  ReadUrlEncoded(request.query, query);
  body.fields.merge(query.fields);
  for (const auto& [name, field] : body.fields) {
    if (field.values.size() > max_texts) {
      return absl::ResourceExhaustedError(
          absl::StrCat(name, " has more than ", max_texts,
                       " values. Split it, or raise the server's --max-texts."));
    }
    for (const std::string& value : field.values) {
      if (const size_t valid = utf8_range::SpanStructurallyValid(value); valid < value.size()) {
        return absl::InvalidArgumentError(
            absl::StrCat(name, " is not valid UTF-8 at byte ", valid, "."));
      }
    }
  }
  return std::move(body.fields);
}

}  // namespace tercuman::server
