#include "engine/text/anchors.h"

#include <re2/re2.h>
#include <unicode/uchar.h>

#include "absl/strings/str_cat.h"

namespace tercuman::text {
namespace {

// What a reader sees of a heading, apart from some punctuation.
std::string ShownText(std::string_view heading, const LinkLabels& labels) {
  static const LazyRE2 kUnseen = {R"(</?[a-zA-Z][\w-]*(?:\s[^<>]*)?/?>|&\w+;|^!\[.*)"};
  std::string shown;
  Scan scan = {heading, [&](const Passage& passage) {
                 size_t done = 0;
                 for (const Span& span : passage.spans) {
                   std::string text(passage.origin.ToSource(span.range()).In(heading));
                   if (!text.starts_with('`')) RE2::GlobalReplace(&text, *kUnseen, "");
                   absl::StrAppend(&shown, Range{done, span.offset}.In(passage.text), text);
                   done = span.range().end;
                 }
                 shown.append(passage.text, done);
               }};
  ScanMarkdownInline({{0, heading.size()}, {Format::kMarkdown}}, labels, scan);
  return shown;
}

// By GitHub's rule, which most site generators share.
std::string Slug(std::string_view text) {
  constexpr uint32_t kKept = U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK | U_GC_NL_MASK | U_GC_PC_MASK;
  std::string slug;
  for (size_t at = 0; at < text.size(); at = NextChar(text, at)) {
    const char32_t c = CharAt(text, at);
    if (c == ' ' || c == '-') slug += '-';
    if ((U_GET_GC_MASK(c) & kKept) != 0) slug += ToUtf8(c);
  }
  return ToLower(slug, "");
}

}  // namespace

Range Anchors::Add(Range heading, size_t blank, const LinkLabels& labels, Scan& scan) {
  static const LazyRE2 kAttributes = {R"((\\?\{(?::|/\*)? *[#.][^{}]+\})$)"};
  static const LazyRE2 kOwnAnchor = {R"(<a (?:id|name)=)"};
  if (std::string_view list; RE2::PartialMatch(heading.In(scan.source), *kAttributes, &list)) {
    // After an underlined heading's attributes, an anchor would make text of them.
    const bool may_add = blank < heading.begin && list.find('#') == list.npos;
    heading = Trim(scan.source, {heading.begin, heading.end - list.size()});
    if (!may_add) return heading;
  }
  const std::string_view text = heading.In(scan.source);
  const std::string own = Slug(ShownText(text, labels));
  std::string slug = own;
  while (!repeats_.emplace(slug, 0).second) slug = absl::StrCat(own, "-", ++repeats_[own]);
  if (own.empty() || RE2::PartialMatch(text, *kOwnAnchor)) return heading;

  const std::string anchor = absl::StrCat("<a id=\"", slug, "\"></a>");
  const std::string_view space = scan.source.substr(blank, 1);
  scan.edits.push_back(
      {.source = {blank, blank + 1},
       .text = blank < heading.begin ? absl::StrCat(space, anchor) : absl::StrCat(anchor, space),
       .cause = heading,
       .is_counted = slug != own});
  return heading;
}

}  // namespace tercuman::text
