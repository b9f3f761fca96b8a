#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/files/input.h"

// The syntax of gettext's PO files. libgettextpo would lay out every entry anew, hold the whole
// file, and bring the GPL into the client.
namespace tercuman::client::files {

// A keyword with its string.
struct PoField {
  std::string value;
  std::vector<std::string> lines;  // As they were written, without "#~" or line ends.

  static PoField Of(std::string_view keyword, std::string value);
};

struct PoEntry {
  int64_t line = 0;     // Of its msgid. 0 for what follows the last entry.
  std::string spacing;  // The blank lines before it.
  std::string raw;      // All the rest, as it was written.

  std::vector<std::string> notes;     // The translator's comment lines.
  std::vector<std::string> comments;  // "#." and "#:" lines.
  std::vector<std::string> flags;
  std::vector<std::string> previous;  // "#|" lines, without that.
  bool obsolete = false;
  std::optional<PoField> context;
  PoField id;
  std::optional<PoField> plural;
  std::vector<PoField> targets;

  bool is_header() const { return line > 0 && !obsolete && !context && id.value.empty(); }
  bool HasFlag(std::string_view flag) const;
  bool HasTranslation() const;
  std::string Key() const;

  // From the fields, without `spacing`.
  std::string Write(std::string_view newline) const;
};

class PoReader {
 public:
  explicit PoReader(Input& input) : input_(input) {}

  // After the last entry comes one that holds what is left of the file, in `spacing` and `raw`.
  absl::StatusOr<PoEntry> Next();

 private:
  absl::StatusOr<PoField*> StartField(std::string_view& rest, int64_t line, PoEntry& entry) const;

  Input& input_;
  std::optional<Segment> ahead_;
  std::string spacing_;
};

}  // namespace tercuman::client::files
