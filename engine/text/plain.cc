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
    for (size_t at = written_; (at = source_.find_first_of("<`", at)) != source_.npos;) {
      const Range tag = Range{0, MatchPlaceholder(source_.substr(at), 0).end}.Shifted(at);
      if (!tag.empty() && source_[at] == '<' && source_[tag.end - 2] != '/') AddTag(tag);
      at = std::max({tag.end, at + 1, written_});
    }
    AddTextUpTo(source_.size());
    writer_.EndPassage();
  }

 private:
  void AddTag(Range tag) {
    const bool closes = source_[tag.begin + 1] == '/';
    const Range name = {tag.begin + (closes ? 2 : 1), source_.find_first_of(" >", tag.begin)};
    if (closes ? !open_.contains(name.In(source_)) : !IsClosedInLine(tag.end, name)) return;
    AddTextUpTo(tag.begin);
    if (written_ != tag.begin) return;  // It lies in a message.
    if (closes) {
      open_.erase(open_.find(name.In(source_)));
    } else {
      open_.insert(name.In(source_));
    }
    writer_.AddMark(tag, closes ? Mark::Kind::kClose : Mark::Kind::kOpen, name);
    written_ = tag.end;
  }

  bool IsClosedInLine(size_t begin, Range name) const {
    const std::string_view near = source_.substr(0, begin + kReach);
    const size_t close = near.find(absl::StrCat("</", name.In(source_), ">"), begin);
    if (close == near.npos) return false;
    const auto wrap_at = [&](size_t offset) {
      return std::ranges::partition_point(
          wraps_, [&](const Wrap& wrap) { return wrap.gap.begin < offset; });
    };
    return std::ranges::count(Range{begin, close}.In(near), '\n') <=
           wrap_at(close) - wrap_at(begin);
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
  std::multiset<std::string_view> open_;
};

}  // namespace

void ScanPlain(const Region& region, Scan& scan) { PlainScanner(region, scan).Run(); }

}  // namespace tercuman::text
