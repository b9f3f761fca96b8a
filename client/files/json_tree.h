#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/files/input.h"
#include "engine/text/range.h"

// JSON with the place of each value, which nlohmann_json does not keep.
namespace tercuman::client::files {

struct JsonValue {
  enum class Kind { kString, kObject, kArray, kNull, kOther };

  Kind kind = Kind::kNull;
  text::Range range;
  text::Range key_range;  // Of an object's member. In an array it is empty, just before the value.
  std::string key;
  std::string text;  // Of a string.
  std::vector<JsonValue> children;

  // The member of that name, or null.
  const JsonValue* Find(std::string_view name) const;
};

// Comments and a comma after the last item are allowed. `input` only words the errors.
absl::StatusOr<JsonValue> ParseJson(std::string_view source, const Input& input);

}  // namespace tercuman::client::files
