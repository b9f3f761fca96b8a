#include "server/api_keys.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/names.h"

namespace tercuman::server {
namespace {

constexpr size_t kShortestKey = 8;
constexpr std::string_view kForm = "Write each key as: NAME KEY [interactive|bulk]";

std::optional<Priority> ParsePriority(std::string_view word) {
  for (const Priority priority : kAllPriorities) {
    if (absl::EqualsIgnoreCase(word, Name(priority))) return priority;
  }
  return std::nullopt;
}

}  // namespace

std::string Sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::string_view BearerKey(std::string_view authorization) {
  constexpr std::string_view kBearer = "bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kBearer)) return {};
  return absl::StripAsciiWhitespace(authorization.substr(kBearer.size()));
}

absl::Status ApiKeys::AddLine(std::string_view line) {
  std::vector<std::string_view> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
  words.erase(std::ranges::find_if(words, [](auto word) { return word.starts_with('#'); }),
              words.end());
  if (words.empty()) return absl::OkStatus();
  // "KEY bulk" must not pass as a name and a key: the name would be logged.
  if (words.size() < 2 || words.size() > 3 || ParsePriority(words[1])) {
    return absl::InvalidArgumentError(kForm);
  }
  if (!IsLabel(words[0])) {
    return absl::InvalidArgumentError(
        "A name is up to 64 letters, digits and \"-_.:\", in a file saved as UTF-8.");
  }
  if (words[1].size() < kShortestKey || !std::ranges::all_of(words[1], absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        absl::StrCat("A key is at least ", kShortestKey,
                     " printable ASCII characters. `openssl rand -hex 24` makes one."));
  }
  if (Find(words[1]) != nullptr) return absl::InvalidArgumentError("This key is given twice.");
  ApiKey key{.name = std::string(words[0]), .digest = Sha256(words[1])};
  if (words.size() == 3) {
    key.priority = ParsePriority(words[2]);
    if (!key.priority) return absl::InvalidArgumentError(kForm);
  }
  keys_.push_back(std::move(key));
  return absl::OkStatus();
}

absl::Status ApiKeys::Add(std::string_view lines, std::string_view origin) {
  const size_t before = keys_.size();
  int number = 0;
  for (const std::string_view line : absl::StrSplit(absl::StripPrefix(lines, "\uFEFF"), '\n')) {
    ++number;
    if (const absl::Status status = AddLine(line); !status.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(origin, ", line ", number, ": ", status.message()));
    }
  }
  if (keys_.size() > before) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(origin, " holds no API key. ", kForm));
}

const ApiKey* ApiKeys::Find(std::string_view key) const {
  const std::string digest = Sha256(key);
  const ApiKey* found = nullptr;
  for (const ApiKey& known : keys_) {
    if (CRYPTO_memcmp(known.digest.data(), digest.data(), digest.size()) == 0) found = &known;
  }
  return found;
}

absl::StatusOr<std::unique_ptr<Reloading<ApiKeys>>> LoadApiKeys(
    const std::filesystem::path& file, const std::optional<std::string>& variable) {
  if (file.empty() && !variable) return nullptr;
  return Reloading<ApiKeys>::Create("api_keys", {file}, [=]() -> absl::StatusOr<ApiKeys> {
    ApiKeys keys;
    if (variable) {
      TERCUMAN_RETURN_IF_ERROR(
          keys.Add(absl::StrReplaceAll(*variable, {{",", "\n"}}), "TERCUMAN_API_KEYS"));
    }
    if (!file.empty()) {
      TERCUMAN_ASSIGN_OR_RETURN(const std::string lines, ReadSmallFile(file));
      TERCUMAN_RETURN_IF_ERROR(keys.Add(lines, file.string()));
    }
    return keys;
  });
}

}  // namespace tercuman::server
