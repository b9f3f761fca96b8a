#pragma once

// Where keys and values are kept. Attention is bound by reading them, so a sentence takes whole
// pages of slots, in which one layer's entries for consecutive tokens lie side by side.

#include <cstddef>
#include <vector>

#include "engine/kernels/memory.h"

namespace tercuman {

// One token's keys and values: the address of its entry for the first layer.
using Slot = std::byte*;

struct SlotLayout {
  static constexpr size_t kPageSlots = 16;

  size_t entry_bytes = 0;
  int layers = 0;

  // From a slot to its entry for `layer`.
  size_t Offset(int layer) const { return layer * kPageSlots * entry_bytes; }
};

// The page freed last is taken first. The memory goes back to the system with the pool.
class PagePool {
 public:
  explicit PagePool(SlotLayout layout) : layout_(layout) {}

  const SlotLayout& layout() const { return layout_; }
  std::byte* Take();
  void Free(std::byte* page) { free_.push_back(page); }

 private:
  SlotLayout layout_;
  std::vector<Array<std::byte>> blocks_;
  std::vector<std::byte*> free_;
};

// One sentence's slots. They all go back to the pool, which must outlive them, when this ends.
class Slots {
 public:
  explicit Slots(PagePool& pool) : pool_(pool) {}
  Slots(Slots&&) = default;
  ~Slots();

  Slot Take();
  std::vector<Slot> Take(size_t count);
  void Free(Slot slot) { free_.push_back(slot); }

 private:
  PagePool& pool_;
  std::vector<std::byte*> pages_;
  std::vector<Slot> free_;
};

}  // namespace tercuman
