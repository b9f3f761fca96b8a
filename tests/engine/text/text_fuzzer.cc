// libFuzzer's entry to the scanners and to all that follows them. TERCUMAN_FUZZ chooses the
// scanner: plain, markup (HTML and XML) or markdown. Unset, the input's first byte does.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "absl/strings/escaping.h"
#include "tests/engine/text/scrambler.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using tercuman::Format;
  if (size == 0) return 0;
  const char* variable = std::getenv("TERCUMAN_FUZZ");
  const std::string scanner = variable == nullptr ? "" : variable;
  auto format = static_cast<Format>(data[0] % 4);
  if (scanner == "plain") format = Format::kPlain;
  if (scanner == "markup") format = data[0] % 2 == 0 ? Format::kHtml : Format::kXml;
  if (scanner == "markdown") format = Format::kMarkdown;
  const std::string broken =
      tercuman::FindBrokenPromise({data + 1, data + size}, format, data[0] / 4);
  if (broken.empty()) return 0;
  std::fprintf(stderr, "%s\n", absl::CEscape(broken).c_str());
  std::abort();
}
