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
  const auto read = [&](uintptr_t address, auto& value) { Read(module, address, value); };
  uintptr_t function = 0;
  if (const uintptr_t slot = arch::SlotCalledBefore(end, read)) read(slot, function);
  return function;
}

}  // namespace

uintptr_t ImportCalledBefore(uintptr_t return_address) {
  uintptr_t function = 0;
  ForModuleAt(return_address - 1, [&](const dl_phdr_info& info) {
    function = ImportCalledIn(LoadedModule(info), return_address);
  });
  return function;
}

}  // namespace rankscope::probe
