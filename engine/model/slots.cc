#include "engine/model/slots.h"

namespace tercuman {

std::byte* PagePool::Take() {
  if (free_.empty()) {
    const size_t bytes = layout_.Offset(layout_.layers);
    Array<std::byte>& block = blocks_.emplace_back(RoundUp(bytes, kHugePage));
    for (size_t i = block.size() / bytes; i-- > 0;) free_.push_back(&block[i * bytes]);
  }
  std::byte* page = free_.back();
  free_.pop_back();
  return page;
}

Slots::~Slots() {
  for (size_t i = pages_.size(); i-- > 0;) pool_.Free(pages_[i]);
}

Slot Slots::Take() {
  if (free_.empty()) {
    std::byte* page = pages_.emplace_back(pool_.Take());
    for (size_t i = SlotLayout::kPageSlots; i-- > 0;) Free(page + i * pool_.layout().entry_bytes);
  }
  Slot slot = free_.back();
  free_.pop_back();
  return slot;
}

std::vector<Slot> Slots::Take(size_t count) {
  std::vector<Slot> slots(count);
  for (Slot& slot : slots) slot = Take();
  return slots;
}

}  // namespace tercuman
