#pragma once

#include "probe/core/basics.h"

namespace rankscope::probe {

// An open-addressing hash map from a non-zero key to a plain value. All zero bytes are an empty map. It has
// no destructor, because a job may still call in while the process exits. An insertion moves the values.
template <class Value>
class Map {
 public:
  Value* Find(uint64_t key) const {
    if (slots_ == nullptr) return nullptr;
    Slot& slot = slots_[IndexOf(key)];
    return slot.key == 0 ? nullptr : &slot.value;
  }

  // The value is zeroed if it is new. Null without memory.
  Value* Insert(uint64_t key) {
    if (Value* found = Find(key)) return found;
    if (2 * (size_ + 1) > mask_ && !Grow()) return nullptr;
    Slot& slot = slots_[IndexOf(key)];
    slot = {key, Value{}};
    ++size_;
    return &slot.value;
  }

  void Erase(uint64_t key) {
    if (Find(key) == nullptr) return;
    size_t hole = IndexOf(key);
    for (size_t next = (hole + 1) & mask_; slots_[next].key != 0; next = (next + 1) & mask_) {
      if (((next - Home(slots_[next].key)) & mask_) < ((next - hole) & mask_)) continue;
      slots_[hole] = slots_[next];
      hole = next;
    }
    slots_[hole].key = 0;
    --size_;
  }

  void Clear() {
    free(slots_);
    *this = Map();
  }

  size_t size() const { return size_; }

 private:
  struct Slot {
    uint64_t key;
    Value value;
  };

  size_t Home(uint64_t key) const { return ((key ^ (key >> 32)) * kGoldenRatio >> 32) & mask_; }

  size_t IndexOf(uint64_t key) const {
    size_t index = Home(key);
    while (slots_[index].key != key && slots_[index].key != 0) index = (index + 1) & mask_;
    return index;
  }

  bool Grow() {
    Slot* old_slots = slots_;
    const size_t old_capacity = slots_ == nullptr ? 0 : mask_ + 1;
    const size_t capacity = Max<size_t>(8, 2 * old_capacity);
    Slot* slots = Allocate<Slot>(capacity);
    if (slots == nullptr) return false;
    slots_ = slots;
    mask_ = capacity - 1;
    for (size_t index = 0; index < old_capacity; ++index) {
      if (old_slots[index].key != 0) slots_[IndexOf(old_slots[index].key)] = old_slots[index];
    }
    free(old_slots);
    return true;
  }

  Slot* slots_ = nullptr;
  size_t mask_ = 0;
  size_t size_ = 0;
};

}  // namespace rankscope::probe
