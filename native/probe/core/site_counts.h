#pragma once

// A compiler that inlines or unrolls makes several sites of one source line, and each counts its own calls.
// Only a reader, with the debug information, knows which sites those are. So that it can add them up, a call
// whose number will be shown comes with the counts of the thread's other sites of the same function.

#include "probe/core/history.h"
#include "probe/core/thread.h"

namespace rankscope::probe {

// The sites from which one thread has called one function.
struct FunctionSites {
  uint32_t id;  // Of the first.
  uint32_t size;
  Site* all;
  Site* changed;        // Those whose count the history may lack.
  uint64_t listed_end;  // 1 + where in the history all were last listed, or 0.
};

// Call it whenever a site's count rises, other than on a fast path.
RANKSCOPE_INLINE void MarkChanged(Site& site) {
  if (site.is_changed) return;
  site.is_changed = true;
  site.next_changed = site.function->changed;
  site.function->changed = &site;
}

// These two write the counts as of `call`, to the history or as a metadata record. They write nothing for a
// call of another thread, or for one that is no longer among the thread's recent calls.
RANKSCOPE_EXPORT void KeepSiteCounts(Thread& thread, const format::Call& call);
RANKSCOPE_EXPORT void WriteSiteCountsMetadata(Thread& thread, const format::Call& call);

// For the thread's current call, whose own record can stand for its site's count. Returns whether that is all
// that the history lacks. If not, it writes the counts.
bool KeepOtherCounts(RecordWriter& writer, Site& site, const format::Call& call);

}  // namespace rankscope::probe
