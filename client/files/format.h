#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/input.h"
#include "client/files/lock.h"

// What a file format implements. It cuts its input into units, and knows nothing of calls, batches,
// progress or where the output goes.
namespace tercuman::client::files {

struct Answer {
  std::string text;
  std::vector<std::string> warnings;
  float score = 1;
};

// Where a unit gets its translations. Texts are in the `wire` format of the unit's FileFormat.
class Desk {
 public:
  virtual ~Desk() = default;

  // The answer's warnings reach the user only if it is accepted.
  virtual Answer Ask(std::string text) = 0;
  virtual void Accept(const Answer& answer) = 0;

  void Warn(std::string warning) { Accept({.warnings = {std::move(warning)}}); }
};

// A stretch of the output: `copy`, and then what `write` returns.
struct Unit {
  std::string copy;
  int64_t line = 0;  // In the input.
  std::string key;   // The entry's name, where the format has names.

  // Runs twice, so that it can be written as if translating took no time. The first run gets each
  // text back as it is, and only collects them; the second gets the translations. So what it asks
  // must not depend on the answers. It may refer to its Reader, and may be empty.
  std::function<std::string(Desk&)> write;
};

using Units = std::vector<Unit>;

class Reader {
 public:
  virtual ~Reader() = default;

  // Appends the next units, perhaps none. Returns false once it has appended the last.
  virtual absl::StatusOr<bool> Read(Units& units) = 0;
};

// One file's translation. It outlives the Reader.
struct Job {
  std::unique_ptr<Input> input;
  std::unique_ptr<Input> existing;  // An earlier output whose translations must stay. May be null.
  Lock lock;                        // A format that has a use for it names every entry to it.
  bool in_place = false;
  bool line_by_line = false;  // No line of plain text goes on in the next.
  std::string from;           // Empty if it is not known. A Reader may set it for the next units.
  std::string to;

  // Sets `from` by a sample of the file's texts, for a Reader that needs it before its first unit.
  std::function<void(std::string sample)> detect_language;
};

// So much of a file's text tells its language.
inline constexpr size_t kSampleBytes = 4 << 10;

// For a file that we would change, and that says that it is in a third language.
absl::Status WrongLanguage(const Input& file, int64_t line, std::string_view language,
                           std::string_view target);

std::unique_ptr<Reader> ReadPlain(Job& job);
std::unique_ptr<Reader> ReadHtml(Job& job);
std::unique_ptr<Reader> ReadXml(Job& job);
std::unique_ptr<Reader> ReadMarkdown(Job& job);
std::unique_ptr<Reader> ReadSrt(Job& job);
std::unique_ptr<Reader> ReadVtt(Job& job);
std::unique_ptr<Reader> ReadPo(Job& job);
std::unique_ptr<Reader> ReadXliff(Job& job);
std::unique_ptr<Reader> ReadAndroid(Job& job);
std::unique_ptr<Reader> ReadJson(Job& job);

struct FileFormat {
  enum class Kind {
    kLines,      // Each line, or wrapped paragraph, may have a language of its own.
    kDocument,   // The server reads this format too.
    kSubtitles,  //
    kCatalogue,  // Named entries, which an existing output may already have.
  };

  std::string_view name;        // As --format takes it.
  std::string_view extensions;  // With a space before and after each.
  Kind kind;
  std::string_view wire;  // The API's format for its texts.
  std::unique_ptr<Reader> (*read)(Job&);
  std::string_view declaration;  // As Input takes it.

  bool is_in_api() const { return kind == Kind::kLines || kind == Kind::kDocument; }
};

std::vector<std::string> FormatNames();

// Null if there is none.
const FileFormat* FormatNamed(std::string_view name);

// By the extension, in any case, and for ".xml" by the root element. Null if it is none of ours.
const FileFormat* FormatOfFile(const std::string& path);

}  // namespace tercuman::client::files
