#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tercuman {

// A value in one of a model's JSON files, or the absence of one. Null counts as absent.
//
// A getter that meets the wrong type, a number out of range, or an absence that it has no fallback
// for records an error in the file's status() and returns a harmless value. So a reader takes all
// it needs and checks once. Strings live as long as any value of the file. Not thread-safe.
class Json {
 public:
  template <typename T>
  struct Range {
    T least;
    T most;
  };

  // `text` must hold an object. `file` names it in errors.
  static absl::StatusOr<Json> Parse(std::string_view text, std::string file);

  bool present() const;
  bool is_list() const;

  Json operator[](std::string_view key) const;
  std::vector<Json> Members() const;  // Of an object, ordered by key. None if it is absent.
  std::vector<Json> Items() const;    // Of a list. None if it is absent.
  std::string_view key() const { return key_; }

  int64_t Integer(Range<int64_t> range, std::optional<int64_t> fallback = {}) const;
  double Number(Range<double> range, double fallback) const;
  bool Boolean(bool fallback) const;
  std::string_view String(std::optional<std::string_view> fallback = {}) const;

  // Records "FILE: KEY `problem`.", unless an error came earlier.
  void Reject(std::string_view problem) const;
  absl::Status status() const;

 private:
  struct File;

  Json(std::shared_ptr<File> file, const nlohmann::json* value, std::string_view parent,
       std::string_view key)
      : file_(std::move(file)), value_(value), parent_(parent), key_(key) {}

  // Whether the value is there and `is_expected`. Records the error if there is one.
  bool Check(bool is_expected, std::string_view expected, bool required) const;

  std::shared_ptr<File> file_;
  const nlohmann::json* value_;  // Never null.
  std::string_view parent_;      // The key of the object that holds it.
  std::string_view key_;
};

}  // namespace tercuman
