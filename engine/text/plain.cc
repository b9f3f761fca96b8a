#include "engine/text/plain.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/text/placeholders.h"

namespace tercuman::text {
namespace {

// A close is looked for no further on, which keeps time linear.
constexpr size_t kReach = 512;

class PlainScanner {
 public:
  PlainScanner(const Region& region, Scan& scan)
      : source_(scan.source.substr(0, region.range.end)),
        writer_(scan, region),
        written_(region.range.begin) {
    if (!region.syntax.in_message) wraps_ = FindWraps(source_, written_, scan.languages.source);
  }

  void Run() {
    const auto in_one_line = [&](Range range) { return IsInOneLine(range); };
    for (const Mark& tag : FindPairedTags(source_, written_, in_one_line)) {
      AddTextUpTo(tag.source.begin);
      if (written_ != tag.source.begin) continue;  // It lies in a message.
      writer_.AddMark(tag.source, tag.kind, tag.name);
      written_ = tag.source.end;
    }
    AddTextUpTo(source_.size());
    writer_.EndPassage();
  }

 private:
  bool IsInOneLine(Range range) const {
    const auto wrap_at = [&](size_t offset) {
      return std::ranges::partition_point(
          wraps_, [&](const Wrap& wrap) { return wrap.gap.begin < offset; });
    };
    return std::ranges::count(range.In(source_), '\n') <= wrap_at(range.end) - wrap_at(range.begin);
  }

  void AddTextUpTo(size_t end) {
    for (; next_wrap_ < wraps_.size() && wraps_[next_wrap_].gap.end <= end; ++next_wrap_) {
      const Wrap& wrap = wraps_[next_wrap_];
      written_ = writer_.AddText({written_, wrap.text_end});
      if (written_ != wrap.text_end) continue;  // It lies in a message or a tag.
      writer_.AddWrap(wrap);
      written_ = wrap.gap.end;
    }
    written_ = writer_.AddText({written_, end});
  }

  const std::string_view source_;  // Up to the region's end.
  PassageWriter writer_;
  size_t written_;
  std::vector<Wrap> wraps_;
  size_t next_wrap_ = 0;
};

}  // namespace

std::vector<Mark> FindPairedTags(std::string_view source, size_t begin,
                                 const std::function<bool(Range)>& may_hold) {
  std::vector<Mark> tags;
  std::multiset<std::string_view> open;
  for (size_t at = begin; (at = source.find_first_of("<`", at)) != source.npos;) {
    const Range tag = Range{0, MatchPlaceholder(source.substr(at), 0).end}.Shifted(at);
    at = std::max(tag.end, at + 1);
    if (tag.empty() || source[tag.begin] != '<' || source[tag.end - 2] == '/') continue;
    const bool closes = source[tag.begin + 1] == '/';
    const Range name = {tag.begin + (closes ? 2 : 1), source.find_first_of(" >", tag.begin)};
    if (closes) {
      const auto found = open.find(name.In(source));
      if (found == open.end()) continue;
      open.erase(found);
    } else {
      const size_t close = source.substr(0, tag.end + kReach)
                               .find(absl::StrCat("</", name.In(source), ">"), tag.end);
      if (close == source.npos || !may_hold({tag.end, close})) continue;
      open.insert(name.In(source));
    }
    tags.push_back(
        {.kind = closes ? Mark::Kind::kClose : Mark::Kind::kOpen, .source = tag, .name = name});
  }
  return tags;
}

void ScanPlain(const Region& region, Scan& scan) { PlainScanner(region, scan).Run(); }

}  // namespace tercuman::text
