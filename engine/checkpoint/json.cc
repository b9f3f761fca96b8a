#include "engine/checkpoint/json.h"

#include <deque>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "engine/base/quoted.h"

namespace tercuman {
namespace {

// The limit that the safetensors format sets for its header.
constexpr size_t kLargestText = 100'000'000;

std::string Describe(const nlohmann::json& value) {
  if (value.is_string()) return Quoted(value.get_ref<const std::string&>());
  if (value.is_array()) return "a list";
  return value.is_object() ? "an object" : value.dump();
}

}  // namespace

struct Json::File {
  std::string name;
  nlohmann::json root;
  nlohmann::json absent;
  std::deque<std::string> absent_keys;
  absl::Status status;
};

absl::StatusOr<Json> Json::Parse(std::string_view text, std::string name) {
  const auto failure = [&](const auto&... cause) {
    return absl::InvalidArgumentError(absl::StrCat(name, ": ", cause..., "."));
  };
  if (text.size() > kLargestText) return failure("its JSON is over ", kLargestText, " bytes");
  auto file = std::make_shared<File>();
  try {
    file->root = nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    if (error.byte > text.size()) return failure("its JSON is cut short");
    return failure("it is not valid JSON in UTF-8, at byte ", error.byte);
  } catch (const nlohmann::json::out_of_range&) {
    return failure("its JSON holds a number that is too large");
  }
  if (!file->root.is_object()) return failure("its JSON is not an object");
  file->name = std::move(name);
  return Json(file, &file->root, "", "");
}

bool Json::present() const { return !value_->is_null(); }

bool Json::is_list() const { return value_->is_array(); }

Json Json::operator[](std::string_view key) const {
  if (Check(value_->is_object(), "an object", /*required=*/false)) {
    if (const auto found = value_->find(key); found != value_->end()) {
      return {file_, &*found, key_, found.key()};
    }
  }
  return {file_, &file_->absent, key_, file_->absent_keys.emplace_back(key)};
}

std::vector<Json> Json::Members() const {
  std::vector<Json> members;
  if (!Check(value_->is_object(), "an object", /*required=*/false)) return members;
  members.reserve(value_->size());
  for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>()) {
    members.push_back({file_, &value, key_, key});
  }
  return members;
}

std::vector<Json> Json::Items() const {
  std::vector<Json> items;
  if (!Check(is_list(), "a list", /*required=*/false)) return items;
  for (const nlohmann::json& item : *value_) items.push_back({file_, &item, parent_, key_});
  return items;
}

int64_t Json::Integer(Range<int64_t> range, std::optional<int64_t> fallback) const {
  if (!present() && fallback) return *fallback;
  if (value_->is_number_integer()) {
    // Above the signed range this wraps to a negative number, which no caller takes.
    const auto number = value_->get<int64_t>();
    if (number >= range.least && number <= range.most) return number;
  }
  Check(false, absl::StrCat("a whole number from ", range.least, " to ", range.most), true);
  return range.least;
}

double Json::Number(Range<double> range, double fallback) const {
  const bool fits = value_->is_number() && value_->get<double>() >= range.least &&
                    value_->get<double>() <= range.most;
  const std::string expected = absl::StrCat("a number from ", range.least, " to ", range.most);
  return Check(fits, expected, /*required=*/false) ? value_->get<double>() : fallback;
}

bool Json::Boolean(bool fallback) const {
  const bool found = Check(value_->is_boolean(), "true or false", /*required=*/false);
  return found ? value_->get<bool>() : fallback;
}

std::string_view Json::String(std::optional<std::string_view> fallback) const {
  if (!Check(value_->is_string(), "a string", !fallback)) return fallback.value_or("");
  return value_->get_ref<const std::string&>();
}

bool Json::Check(bool is_expected, std::string_view expected, bool required) const {
  if (!is_expected && (present() || required)) {
    Reject(
        absl::StrCat("is ", present() ? Describe(*value_) : "missing", ", and must be ", expected));
  }
  return is_expected;
}

void Json::Reject(std::string_view problem) const {
  if (!file_->status.ok()) return;
  const std::string place = parent_.empty() ? "" : " in " + Quoted(parent_);
  file_->status = absl::InvalidArgumentError(
      absl::StrCat(file_->name, ": ", Quoted(key_), place, " ", problem, "."));
}

absl::Status Json::status() const { return file_->status; }

}  // namespace tercuman
