#pragma once

// Records a misuse of MPI. Checks run before the library is called, since it may abort.

#include "probe/core/call_scope.h"
#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

// extension/features/misuse/problems.ts has the message for each problem. Both texts are literals.
struct Misuse {
  const char* problem;
  const char* subject = "";
  int64_t value = 0;
  int64_t limit = 0;
  uint32_t other_site = 0;
};

// Only the first of each problem and subject at a site is written. Returns whether this was the first.
__attribute__((cold)) bool RecordMisuse(uint32_t site, const Misuse& misuse);

// The same for what is certainly an error, on which a debugger may stop.
__attribute__((cold)) void Report(uint32_t site, const Misuse& misuse);

RANKSCOPE_INLINE void RequirePointer(const CallScope& scope, const void* pointer, const char* name) {
  if (pointer == nullptr && scope) Report(scope.site().id, {"null-pointer", name});
}

// Open MPI and the standard ABI spell MPI_STATUS_IGNORE as a null pointer, so there the mistake cannot be
// seen.
RANKSCOPE_INLINE void RequireStatus(const CallScope& scope, const MPI_Status* status) {
  if (status != MPI_STATUS_IGNORE) RequirePointer(scope, status, "status");
}

// Returns false, after reporting it, for a call before MPI_Init or after MPI_Finalize.
bool CheckInitialized(uint32_t site);

RANKSCOPE_INLINE void RequireInitialized(const CallScope& scope) {
  if (!library.usable && scope) CheckInitialized(scope.site().id);
}

}  // namespace rankscope::probe::mpi
