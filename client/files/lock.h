#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tercuman::client::files {

// What each entry of an output was translated from, for the formats that do not record it. It is
// stored beside the output, in a format that docs/files.md describes.
class Lock {
 public:
  enum class Verdict {
    kCurrent,
    kOutdated,  // The source has changed, and the translation is ours: translate it again.
    kStale,     // The source has changed, and the translation may be a person's: keep it, and warn.
  };

  // With no file, nothing is known, and every translation is current.
  absl::Status Load(const std::string& output);

  // Stores the entries that were named since Load. If the output was left as it was, it stores only
  // which are stale, so that an edit can answer the warning.
  absl::Status Save(const std::string& output, bool output_was_written) const;

  // For a translation that the output has. A caller that replaces it then calls Record.
  Verdict Review(const std::string& key, std::string_view source, std::string_view translation);

  // For a translation of ours.
  void Record(const std::string& key, std::string_view source, std::string_view translation);

  // Keeps what is known of `key`, and of the keys that go on from it with a slash.
  void Keep(const std::string& key);

  // Whether an earlier run wrote this translation.
  bool IsUnedited(const std::string& key, std::string_view translation) const;

 private:
  enum class State { kMachine, kKept, kStale };

  struct Entry {
    State state = State::kKept;
    uint64_t source = 0;
    uint64_t translation = 0;
  };

  std::multimap<std::string, Entry> loaded_;  // After a merge, a key may have a line of each side.
  std::map<std::string, Entry> named_;
  bool has_stale_ = false;
};

// The same in every version and on every machine.
uint64_t Fingerprint(std::string_view text);

}  // namespace tercuman::client::files
