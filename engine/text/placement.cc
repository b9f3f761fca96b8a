#include "engine/text/placement.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

namespace tercuman::text {
namespace {

constexpr float kEmptyCost = 100;  // Of leaving a pair with no word.
constexpr float kAnchorGain = 1000;
constexpr float kNever = -1e9F;

// A pair of tags, a tag whose partner is outside the sentence, or a mark on its own.
struct Node {
  const Mark* first = nullptr;  // Null if it was opened before the sentence.
  const Mark* last = nullptr;   // Null if it stays open, or is on its own.
  Range source;                 // Empty if it holds no word.
  bool from_start = false;
  bool to_end = false;
  std::vector<size_t> children;
  Range words;
};

// Node 0 is the sentence.
std::vector<Node> BuildTree(const Sentence& sentence) {
  const size_t size = sentence.text.size();
  std::vector<Node> nodes = {{.source = {0, size}}};
  std::vector<size_t> open = {0};
  for (const Mark& mark : sentence.marks) {
    if (mark.kind == Mark::Kind::kWrap) continue;
    Node& parent = nodes[open.back()];
    if (mark.kind == Mark::Kind::kClose && mark.partner >= 0) {
      parent.last = &mark;
      parent.source = Trim(sentence.text, {parent.source.begin, mark.offset});
      open.pop_back();
      continue;
    }
    Node node = {.first = &mark, .source = {mark.offset, mark.offset}};
    if (mark.kind == Mark::Kind::kClose && open.size() == 1) {
      node = {nullptr, &mark, {0, mark.offset}, true, false, std::exchange(parent.children, {})};
    }
    parent.children.push_back(nodes.size());
    if (mark.kind == Mark::Kind::kOpen &&
        (mark.partner >= 0 || open.size() == 1 || parent.to_end)) {
      node.to_end = mark.partner < 0;
      node.source.end = size;
      open.push_back(nodes.size());
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

// Gives each row a run of columns, in order and apart, for the largest sum of gains. A row gets an
// empty run only if the columns are too few.
std::vector<Range> BestRuns(std::span<const std::vector<float>> gains, size_t columns) {
  // best[r][c]: for the first r rows within the first c columns.
  std::vector<std::vector<float>> best(gains.size() + 1, std::vector<float>(columns + 1));
  std::vector<std::vector<Range>> last_run(gains.size(), std::vector<Range>(columns + 1));
  for (size_t row = 0; row < gains.size(); ++row) {
    best[row + 1][0] = best[row][0] - kEmptyCost;
    float ending_here = kNever;
    size_t begin = 0;
    for (size_t c = 1; c <= columns; ++c) {
      if (best[row][c - 1] >= ending_here) {
        ending_here = best[row][c - 1];
        begin = c - 1;
      }
      ending_here += gains[row][c - 1];
      const float empty = best[row][c] - kEmptyCost;
      const float top = best[row + 1][c] = std::max({ending_here, best[row + 1][c - 1], empty});
      last_run[row][c] = top == best[row + 1][c - 1] ? last_run[row][c - 1]
                         : top == ending_here        ? Range{begin, c}
                                                     : Range{c, c};
    }
  }
  std::vector<Range> runs(gains.size());
  for (size_t row = gains.size(); row-- > 0;) {
    runs[row] = last_run[row][columns];
    columns = runs[row].begin;
  }
  return runs;
}

class Placer {
 public:
  Placer(const Sentence& sentence, const Draft& draft)
      : sentence_(sentence), draft_(draft), nodes_(BuildTree(sentence)) {
    FindTwins();
  }

  Placement Run() {
    nodes_[0].words = {0, draft_.size()};
    // Nesting may be thousands deep, so the walk has its own stack, of nodes and next children.
    std::vector<std::pair<size_t, size_t>> stack = {{0, 0}};
    while (!stack.empty()) {
      Node& node = nodes_[stack.back().first];
      const size_t next = stack.back().second++;
      if (next == 0) {
        if (node.first != nullptr)
          Emit(*node.first, node.words.begin, node.first->kind != Mark::Kind::kClose);
        PlaceChildren(node);
      }
      if (next < node.children.size()) {
        stack.emplace_back(node.children[next], 0);
        continue;
      }
      if (node.last != nullptr) Emit(*node.last, node.words.end, false);
      stack.pop_back();
    }
    return std::move(placement_);
  }

 private:
  void Emit(const Mark& mark, size_t boundary, bool after_space) {
    if (mark.kind == Mark::Kind::kSpace) {
      const bool has_space = boundary < draft_.size() && !draft_[boundary].space.empty();
      if (!has_space) return;
    }
    placement_.marks.push_back({&mark, boundary, after_space});
  }

  // A word that is spelt the same on both sides, once on each, is surer than attention.
  void FindTwins() {
    twins_.resize(draft_.size());
    std::map<std::string_view, Range> sources;
    for (const Range word : SplitWords(sentence_.text)) {
      const auto [found, added] = sources.emplace(word.In(sentence_.text), word);
      if (!added) found->second = {};
    }
    for (size_t at = 0; at < draft_.size(); ++at) {
      const std::string& text = draft_[at].text;
      const auto found = sources.find(text);
      const bool may_be_chance = text.size() < 4 && IsLower(CharAt(text, 0));
      if (found != sources.end() && !draft_[at].fixed && !may_be_chance &&
          IsWordChar(CharAt(text, 0)) && std::ranges::count(draft_, text, &Word::text) == 1) {
        twins_[at] = found->second;
      }
    }
  }

  std::vector<float> Gains(const Node& node, Range within) const {
    const std::string_view source = node.source.In(sentence_.text);
    const bool has_punctuation = HasAny(source, IsPunctuation);
    std::vector<float> gains;
    gains.reserve(within.size());
    for (size_t at = within.begin; at < within.end; ++at) {
      float share = draft_[at].ShareIn(node.source);
      if (!twins_[at].empty()) share = twins_[at].Overlaps(node.source) ? 1 : 0;
      // Punctuation attends to the word before it, which does not make it part of that word.
      if (!has_punctuation && IsPunctuation(CharAt(draft_[at].text, 0))) {
        share = std::min(share, kBelongs - 0.01F);
      }
      gains.push_back(share - kBelongs);
    }
    if (node.from_start) gains.front() += kAnchorGain;
    if (node.to_end) gains.back() += kAnchorGain;
    return gains;
  }

  // Siblings compete for the words: each finds its place in the order alone, then all share them.
  void PlacePairs(const Node& parent, std::vector<size_t>& pairs) {
    const Range within = parent.words;
    if (within.empty() || (pairs.size() == 1 && nodes_[pairs[0]].source == parent.source)) {
      for (const size_t pair : pairs) nodes_[pair].words = within;
      return;
    }
    std::map<size_t, std::vector<float>> gains_of;
    for (const size_t pair : pairs) {
      Node& node = nodes_[pair];
      node.words = BestRuns({&(gains_of[pair] = Gains(node, within)), 1}, within.size())[0];
    }
    std::ranges::stable_sort(pairs, {}, [&](size_t pair) {
      const Node& node = nodes_[pair];
      return node.from_start ? 0
             : node.to_end   ? 2 * within.size()
                             : node.words.begin + node.words.end;
    });
    std::vector<std::vector<float>> gains;
    gains.reserve(pairs.size());
    for (const size_t pair : pairs) gains.push_back(std::move(gains_of[pair]));
    const std::vector<Range> runs = BestRuns(gains, within.size());
    for (size_t i = 0; i < pairs.size(); ++i) {
      nodes_[pairs[i]].words = runs[i].Shifted(within.begin);
      placement_.has_empty_pair |= runs[i].empty();
    }
  }

  size_t BoundaryOf(const Node& point, const Node& parent) {
    const size_t offset = point.source.begin;
    if (offset <= parent.source.begin) return parent.words.begin;
    if (offset >= parent.source.end) return parent.words.end;
    const auto [found, added] = boundaries_.try_emplace(offset);
    if (added) found->second = BoundaryFor(draft_, {offset, offset});
    return std::clamp(found->second, parent.words.begin, parent.words.end);
  }

  void PlaceChildren(Node& parent) {
    std::vector<size_t> pairs;
    std::vector<size_t> points;
    for (const size_t child : parent.children) {
      const Node& node = nodes_[child];
      (node.source.empty() && !node.from_start && !node.to_end ? points : pairs).push_back(child);
    }
    if (!pairs.empty()) PlacePairs(parent, pairs);
    for (const size_t point : points) {
      size_t boundary = BoundaryOf(nodes_[point], parent);
      const auto around = std::ranges::partition_point(
          pairs, [&](size_t pair) { return nodes_[pair].words.end <= boundary; });
      if (around != pairs.end()) boundary = std::min(boundary, nodes_[*around].words.begin);
      nodes_[point].words = {boundary, boundary};
    }
    const auto begin = [&](size_t child) { return nodes_[child].words.begin; };
    std::ranges::stable_sort(points, {}, begin);
    std::ranges::merge(points, pairs, parent.children.begin(), {}, begin, begin);
  }

  const Sentence& sentence_;
  const Draft& draft_;
  std::vector<Node> nodes_;
  std::vector<Range> twins_;             // For each word of the draft. Empty if it has none.
  std::map<size_t, size_t> boundaries_;  // By offset in the source.
  Placement placement_;
};

// A line does not begin with a closing mark, nor with what would read as a bullet or a quotation.
bool MayBeginLine(const Draft& draft, size_t at) {
  const char32_t c = CharAt(draft[at].text, 0);
  if (IsUnspaced(c)) return IsLetter(c);
  const bool opens = at + 1 < draft.size() && draft[at + 1].space.empty() && c != '>';
  return !draft[at].space.empty() && (draft[at].is_spaced() || opens);
}

void PlaceWraps(const Sentence& sentence, const Draft& draft, std::vector<PlacedMark>& placed) {
  // Offsets are counted without tags, and with a space for each wrap.
  std::vector<std::pair<const Mark*, size_t>> wraps;
  size_t skipped = sentence.source.begin;
  for (const Mark& mark : sentence.marks) {
    if (mark.kind == Mark::Kind::kWrap) wraps.emplace_back(&mark, mark.source.begin - skipped);
    skipped += mark.source.size() - (mark.is_space() ? 1 : 0);
  }
  if (wraps.empty()) return;
  const size_t source_size = sentence.source.end - skipped;

  struct Place {
    size_t boundary;
    size_t offset;  // In the translation as it will be written.
  };
  std::vector<Place> places;
  size_t size = 0;
  for (size_t at = 0; at < draft.size(); ++at) {
    const Word& word = draft[at];
    if (at > 0 && MayBeginLine(draft, at)) places.push_back({at, size});
    size += word.space.size() + (word.is_object()
                                     ? sentence.origin.ToSource(word.links[0].source).size()
                                     : word.text.size());
  }
  // With too few words, the line ends that are left over follow the last.
  places.resize(std::max(places.size(), wraps.size()), {draft.size(), size});

  size_t next = 0;
  for (size_t i = 0; i < wraps.size(); ++i) {
    const size_t wanted = wraps[i].second * size / source_size;
    while (places.size() - next > wraps.size() - i &&
           places[next].offset + places[next + 1].offset < 2 * wanted) {
      ++next;
    }
    const size_t boundary = places[next++].boundary;
    const auto after = std::ranges::find_if(placed, [&](const PlacedMark& other) {
      return other.boundary > boundary || (other.boundary == boundary && other.after_space);
    });
    placed.insert(after, {wraps[i].first, boundary});
  }
}

}  // namespace

Placement PlaceMarks(const Sentence& sentence, const Draft& draft) {
  if (sentence.marks.empty()) return {};
  Placement placement = Placer(sentence, draft).Run();
  PlaceWraps(sentence, draft, placement.marks);
  return placement;
}

}  // namespace tercuman::text
