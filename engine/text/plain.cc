#include "engine/text/plain.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/text/placeholders.h"

namespace tercuman::text {
namespace {

// A close is looked for no further on, which keeps time linear.
constexpr size_t kReach = 512;

bool IsClosedIn(std::string_view text, std::string_view name) {
  text = text.substr(0, kReach);
  return absl::StrContains(text.substr(0, text.find('\n')), absl::StrCat("</", name, ">"));
}

}  // namespace

void ScanPlain(const Region& region, Scan& scan) {
  const std::string_view source = scan.source.substr(0, region.range.end);
  PassageWriter writer(scan, region);
  std::multiset<std::string_view> open;
  size_t written = region.range.begin;
  for (size_t at = written; (at = source.find_first_of("<`", at)) != source.npos;) {
    const Range tag = Range{0, MatchPlaceholder(source.substr(at), 0).end}.Shifted(at);
    at = std::max(tag.end, at + 1);
    if (tag.empty() || source[tag.begin] != '<' || source[tag.end - 2] == '/') continue;
    const bool closes = source[tag.begin + 1] == '/';
    const Range name = {tag.begin + (closes ? 2 : 1), source.find_first_of(" >", tag.begin)};
    if (closes ? !open.contains(name.In(source)) : !IsClosedIn(source.substr(at), name.In(source)))
      continue;

    written = writer.AddText({written, tag.begin});
    if (written == tag.begin) {  // Or else it lies in a message.
      if (closes) {
        open.erase(open.find(name.In(source)));
      } else {
        open.insert(name.In(source));
      }
      writer.AddMark(tag, closes ? Mark::Kind::kClose : Mark::Kind::kOpen, name);
      written = tag.end;
    }
    at = written;
  }
  writer.AddText({written, source.size()});
  writer.EndPassage();
}

}  // namespace tercuman::text
