#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/http/http_server.h"

namespace tercuman::server {

struct Field {
  enum class Kind { kText, kNumber, kOther };  // A form has only text.

  std::vector<std::string> values;  // Valid UTF-8. Exactly one, unless `is_list` or kOther.
  Kind kind = Kind::kText;
  bool is_list = false;  // It was an array, or was given more than once.
};

using Fields = std::map<std::string, Field, std::less<>>;

// The fields that have these names, from a JSON object, a URL-encoded form or a multipart one, and
// else from the query. A null is left out. Time is linear, and other fields take no memory.
// RESOURCE_EXHAUSTED if one has more than `max_texts` values.
absl::StatusOr<Fields> ReadFields(const HttpRequest& request,
                                  std::span<const std::string_view> names, size_t max_texts);

}  // namespace tercuman::server
