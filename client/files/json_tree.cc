#include "client/files/json_tree.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/files/spelling.h"
#include "engine/base/status_macros.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using Kind = JsonValue::Kind;

constexpr int kDeepest = 100;
constexpr std::string_view kPlain = "\"\\\n\r\t\b\f/";
constexpr std::string_view kEscaped = "\"\\nrtbf/";

class JsonParser {
 public:
  JsonParser(std::string_view source, const Input& input)
      : source_(source), rest_(source), input_(input) {}

  absl::StatusOr<JsonValue> Run() {
    JsonValue root;
    TERCUMAN_RETURN_IF_ERROR(ReadValue(root, 0));
    SkipSpace();
    if (!rest_.empty()) return Expected("the end of the file");
    return root;
  }

 private:
  size_t offset() const { return source_.size() - rest_.size(); }

  absl::Status Error(std::string_view cause) const {
    return input_.Error(LineCounter(source_).LineAt(offset()), cause);
  }

  absl::Status Expected(std::string_view what) const {
    return Error(absl::StrCat("This is not JSON: expected ", what, "."));
  }

  void SkipSpace() {
    while (true) {
      rest_ = absl::StripLeadingAsciiWhitespace(rest_);
      size_t end = rest_.npos;
      if (rest_.starts_with("//")) end = std::min(rest_.find_first_of("\r\n"), rest_.size());
      if (rest_.starts_with("/*")) end = rest_.find("*/", 2);
      if (end == rest_.npos) return;
      rest_.remove_prefix(end + (rest_[1] == '*' ? 2 : 0));
    }
  }

  bool Take(std::string_view sign) {
    SkipSpace();
    return absl::ConsumePrefix(&rest_, sign);
  }

  // After its opening quotation mark.
  absl::Status ReadString(std::string& text) {
    while (true) {
      const size_t end = std::min(rest_.find_first_of("\"\\\r\n"), rest_.size());
      text += rest_.substr(0, end);
      rest_.remove_prefix(end);
      if (absl::ConsumePrefix(&rest_, "\"")) return absl::OkStatus();
      if (absl::ConsumePrefix(&rest_, "\\u")) {
        const std::optional<std::string> character = ReadUnicodeEscape(rest_);
        if (!character) return Expected("a whole character's code after \\u");
        text += *character;
      } else if (absl::ConsumePrefix(&rest_, "\\")) {
        const size_t found = rest_.empty() ? kEscaped.npos : kEscaped.find(rest_[0]);
        if (found == kEscaped.npos) return Expected("an escape after the backslash");
        text += kPlain[found];
        rest_.remove_prefix(1);
      } else {
        return Expected("a closing quotation mark");
      }
    }
  }

  absl::Status ReadChildren(JsonValue& value, std::string_view closer, int depth) {
    if (depth > kDeepest) return Error("Values lie more than 100 deep.");
    while (!Take(closer)) {
      JsonValue& child = value.children.emplace_back();
      child.key_range = {offset(), offset()};
      if (value.kind == Kind::kObject) {
        if (!Take("\"")) return Expected("a key in quotation marks");
        TERCUMAN_RETURN_IF_ERROR(ReadString(child.key));
        child.key_range.end = offset();
        if (!Take(":")) return Expected("a colon");
      }
      TERCUMAN_RETURN_IF_ERROR(ReadValue(child, depth + 1));
      if (!Take(",") && !rest_.starts_with(closer)) {
        return Expected(absl::StrCat("a comma or ", closer));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadValue(JsonValue& value, int depth) {
    static const RE2 other(R"(true|false|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)");
    SkipSpace();
    value.range.begin = offset();
    if (Take("\"")) {
      value.kind = Kind::kString;
      TERCUMAN_RETURN_IF_ERROR(ReadString(value.text));
    } else if (Take("{")) {
      value.kind = Kind::kObject;
      TERCUMAN_RETURN_IF_ERROR(ReadChildren(value, "}", depth));
    } else if (Take("[")) {
      value.kind = Kind::kArray;
      TERCUMAN_RETURN_IF_ERROR(ReadChildren(value, "]", depth));
    } else if (RE2::Consume(&rest_, other)) {
      value.kind = Kind::kOther;
    } else if (!Take("null")) {
      return Expected("a value");
    }
    value.range.end = offset();
    return absl::OkStatus();
  }

  const std::string_view source_;
  std::string_view rest_;
  const Input& input_;
};

}  // namespace

const JsonValue* JsonValue::Find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &JsonValue::key);
  return found == children.end() ? nullptr : &*found;
}

absl::StatusOr<JsonValue> ParseJson(std::string_view source, const Input& input) {
  return JsonParser(source, input).Run();
}

}  // namespace tercuman::client::files
