#pragma once

#include "probe/opencl/driver.h"

namespace rankscope::probe::opencl {

// True once for each site and code, so that a fault in a loop is one fact. OpenCL's codes are negative.
bool IsFirstFault(uint32_t site, int32_t code);

// What a call tries to do. Calls with the same `goal` and `object` are attempts at the same thing.
struct Attempt {
  const void* goal;     // Stands for the function, or for the kind of object that it makes.
  const void* object;   // The kernel or memory object that it is about, or null.
  uint64_t local_size;  // Of a launch, as a hash.
  bool creates;
  bool goes_on;  // It launches a kernel or reads results, so the program is past what failed before.
};

// Whether the failure needs a fact: it is the site's first with this code, or the first since a recovery.
bool NoteFailure(uint32_t site, cl_int code, const Attempt& attempt);

// Cheap. Only then does a success matter.
bool HasOpenFailures();

// Writes a fact for each failure of this thread that the call is a successful retry of.
void NoteSuccess(uint32_t site, const Attempt& attempt);

// A debugger does not stop on a trial, such as of a cached binary, where programs expect a refusal.
// extension/features/opencl/findings/errors.ts makes the same exceptions.
void OfferBreakOnError(const char* function, cl_int code);

}  // namespace rankscope::probe::opencl
