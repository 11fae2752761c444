#pragma once

#include "probe/opencl/driver.h"

namespace rankscope::probe::opencl {

// Faults that are no error code of OpenCL's.
enum OtherFault : int32_t { kStaleUse = 1, kStaleRelease, kNotSimulated };

// True once for each site and code, so that an error in a loop is recorded once. OpenCL's codes are negative.
bool IsFirstFault(uint32_t site, int32_t code);

// What a call tries to do. Calls with the same `goal` and `object` are attempts at the same thing.
struct Attempt {
  const void* goal;     // Identifies the function, or the kind of object that it creates.
  const void* object;   // The kernel or memory object that it operates on, or null.
  uint64_t local_size;  // A hash of a launch's local size.
  uintptr_t code;       // The call's return address, which the callers of one helper share.
  bool creates;
  bool makes_progress;  // It launches a kernel or reads results: the program has moved past earlier failures.
};

// Returns whether to record the failure: it is the site's first with this code, or the first since a
// recovery.
bool NoteFailure(uint32_t site, cl_int code, const Attempt& attempt);

// A cheap test for whether NoteSuccess needs to be called.
bool HasOpenFailures();

// Records a recovery for each failure of this thread that the call successfully retries.
void NoteSuccess(const Attempt& attempt);

// A debugger does not stop on a trial, such as of a cached binary, where programs expect a refusal.
// extension/features/opencl/findings/errors.ts makes the same exceptions.
void OfferBreakOnError(const char* function, cl_int code);

}  // namespace rankscope::probe::opencl
