#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "client/io/text_source.h"

namespace tercuman::client {

// Texts that are already in memory. Each counts as a line, and has `ending` after it.
class TextList : public TextSource {
 public:
  using Locator = std::function<std::string(int64_t line)>;

  TextList(std::vector<std::string> texts, std::string ending, Locator locate)
      : texts_(std::move(texts)), ending_(std::move(ending)), locate_(std::move(locate)) {}

  absl::StatusOr<std::optional<Segment>> Next() override {
    if (taken_ == std::ssize(texts_)) return std::nullopt;
    std::string& text = texts_[taken_++];
    return Segment{.text = std::move(text), .ending = ending_, .line = taken_};
  }

  bool Ready() override { return true; }
  std::string Locate(int64_t line) const override { return locate_(line); }

 private:
  std::vector<std::string> texts_;
  const std::string ending_;
  const Locator locate_;
  int64_t taken_ = 0;
};

}  // namespace tercuman::client
