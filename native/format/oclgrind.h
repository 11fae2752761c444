#pragma once

#include <cstdint>

namespace rankscope {

// Where Oclgrind keeps a buffer in the memory that it simulates, which is how its reports name a buffer. No
// query gives that, so it is read from the object. 0 if the object is laid out otherwise.
inline uint64_t OclgrindAddressOf(const void* memory, uint64_t size) {
  struct Head {
    const void* dispatch;
    const void* context;
    const void* parent;
    uint64_t address;
    uint64_t size;
  };
  const auto* head = static_cast<const Head*>(memory);
  return head->size == size ? head->address : 0;
}

}  // namespace rankscope
