#pragma once

#include <initializer_list>

#include "probe/core/breaks.h"
#include "probe/core/map.h"
#include "probe/opencl/driver.h"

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

// A debugger does not stop where programs expect a refusal: on a question about the machine, or on a trial.
// extension/analysis/opencl/errors.ts makes the same exceptions.
inline void OfferBreakOnError(const char* function, cl_int code) {
  for (const char* question : {"clGet", "clCreateContextFromType", "clCreateSubDevices", "clUnload"}) {
    if (strncmp(function, question, strlen(question)) == 0) return;
  }
  if (code == CL_INVALID_BINARY || code == CL_IMAGE_FORMAT_NOT_SUPPORTED ||
      code == CL_INVALID_QUEUE_PROPERTIES)
    return;
  OfferBreak(BreakKind::kOpenClError, "opencl", function, code);
}

}  // namespace rankscope::probe::opencl
