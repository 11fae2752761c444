#pragma once

#include "probe/core/map.h"

namespace rankscope::probe::opencl {

// True once for each site and code, so that a fault in a loop is one fact. OpenCL's codes are negative.
inline bool IsFirstFault(uint32_t site, int32_t code) {
  static Mutex mutex;
  static Map<bool> seen;
  const Lock lock(mutex);
  bool* known = seen.Insert(uint64_t{site} << 32 | static_cast<uint32_t>(code));
  if (known == nullptr || *known) return false;
  *known = true;
  return true;
}

}  // namespace rankscope::probe::opencl
