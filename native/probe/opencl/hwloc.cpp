#include "probe/opencl/hwloc.h"

#include "probe/core/code.h"

namespace rankscope::probe::opencl {
namespace {

// A cache without a lock. Each slot holds `address << 1 | answer`, or 0.
constexpr size_t kSlots = 1 << 14;
uint64_t slots[kSlots];

bool StartsWith(const char* text, const char* prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

}  // namespace

bool IsInHwloc(uintptr_t return_address) {
  uint64_t& slot = slots[Mix(return_address) % kSlots];
  const uint64_t known = LoadAcquire(slot);
  if (known >> 1 == return_address) return (known & 1) != 0;
  const char* path = ModuleAt(return_address).path;
  const char* name = path == nullptr ? "" : basename(path);
  const bool answer = StartsWith(name, "hwloc_opencl.") || StartsWith(name, "libhwloc");
  StoreRelease(slot, return_address << 1 | static_cast<uint64_t>(answer));
  return answer;
}

}  // namespace rankscope::probe::opencl
