#include "probe/core/data_breakpoints.h"

#include "probe/core/breaks.h"
#include "probe/core/pages.h"
#include "probe/core/thread.h"

namespace rankscope::probe {

DataBreakpoint rankscope_data_breakpoints[4];

void CompareDataBreakpoints() {
  // The call may have unmapped the memory. This also keeps the next call off the fast path, which compares
  // nothing.
  ForgetReadablePages();
  Thread& thread = *this_thread;
  thread.pages.BeginCall();
  bool changed = false;
  for (DataBreakpoint& watched : rankscope_data_breakpoints) {
    const size_t size = Min(watched.size, sizeof watched.bytes);
    if (size == 0 || !thread.CanRead(watched.address, size)) continue;
    if (memcmp(watched.bytes, watched.address, size) == 0) continue;
    memcpy(watched.bytes, watched.address, size);
    changed = true;
  }
  if (changed) OfferBreak(BreakKind::kData, "data", "", 0);
}

}  // namespace rankscope::probe
