#include "probe/core/callees.h"

#include "probe/loaded_module.h"

namespace rankscope::probe {
namespace {

// Leaves `value` as it is unless the bytes lie in one readable segment.
template <class Value>
void Read(const LoadedModule& module, uintptr_t address, Value& value) {
  const Segment* segment = module.SegmentAt(address);
  if (segment != nullptr && (segment->p_flags & PF_R) != 0 &&
      module.SegmentAt(address + sizeof value - 1) == segment)
    memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
}

uintptr_t ImportCalledIn(const LoadedModule& module, uintptr_t end) {
  const auto byte_at = [&](uintptr_t address) {
    uint8_t byte = 0;
    Read(module, address, byte);
    return byte;
  };
  const auto displaced_from = [&](uintptr_t address) {
    int32_t displacement = 0;
    Read(module, address - sizeof displacement, displacement);
    return address + displacement;
  };
  uintptr_t target = displaced_from(end);
  if (byte_at(end - 5) == 0xe8) {
    // A stub of the procedure linkage table: perhaps `endbr64` and `bnd`, then a jump through a slot.
    if (byte_at(target) == 0xf3) target += 4;
    if (byte_at(target) == 0xf2) ++target;
    if (byte_at(target) != 0xff || byte_at(target + 1) != 0x25) return 0;
    target = displaced_from(target + 6);
  } else if (byte_at(end - 6) != 0xff || byte_at(end - 5) != 0x15) {
    return 0;
  }
  uintptr_t function = 0;
  Read(module, target, function);
  return function;
}

}  // namespace

uintptr_t ImportCalledBefore(uintptr_t return_address) {
  uintptr_t function = 0;
  ForEachModule([&](const LoadedModule& module) {
    if (module.SegmentAt(return_address - 1) != nullptr) function = ImportCalledIn(module, return_address);
  });
  return function;
}

}  // namespace rankscope::probe
