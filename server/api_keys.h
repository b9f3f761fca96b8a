#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/batching/job.h"
#include "server/reloading.h"

namespace tercuman::server {

// The 32 bytes of the digest.
std::string Sha256(std::string_view bytes);

// The key in an authorization header, or nothing.
std::string_view BearerKey(std::string_view authorization);

struct ApiKey {
  std::string name;    // For logs and metrics. Keys may share one, as during a rotation.
  std::string digest;  // The key's SHA-256.
  std::optional<Priority> priority;
};

class ApiKeys {
 public:
  // Adds lines of "NAME KEY [interactive|bulk]", with blank lines and # comments between them.
  // It is an error to find no key. An error names `origin` and the line, and quotes nothing.
  absl::Status Add(std::string_view lines, std::string_view origin);

  // Null if unknown. The time taken says nothing of the stored keys' bytes.
  const ApiKey* Find(std::string_view key) const;

 private:
  absl::Status AddLine(std::string_view line);

  std::vector<ApiKey> keys_;
};

// The keys of a file (unless its path is empty) and of TERCUMAN_API_KEYS, where commas also end
// lines. Null if there is neither.
absl::StatusOr<std::unique_ptr<Reloading<ApiKeys>>> LoadApiKeys(
    const std::filesystem::path& file, const std::optional<std::string>& variable);

}  // namespace tercuman::server
