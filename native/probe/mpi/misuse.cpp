#include "probe/mpi/misuse.h"

#include "probe/core/breaks.h"
#include "probe/core/metadata.h"

namespace rankscope::probe::mpi {

bool RecordMisuse(uint32_t site, const Misuse& misuse) {
  static Mutex mutex;
  static Map<bool> reported;
  const uint64_t key = Hash(Hash(site, reinterpret_cast<uintptr_t>(misuse.problem)),
                            reinterpret_cast<uintptr_t>(misuse.subject));
  const Lock lock(mutex);
  bool* written = reported.Insert(key | 1);
  if (written == nullptr || *written) return false;
  *written = true;
  MetadataRecord metadata("misuse");
  metadata.Number("site", site).Text("problem", misuse.problem).Text("subject", misuse.subject);
  metadata.Number("value", misuse.value)
      .Number("limit", misuse.limit)
      .Number("other", misuse.other_site)
      .Write();
  return true;
}

void Report(uint32_t site, const Misuse& misuse) {
  if (!RecordMisuse(site, misuse)) return;
  OfferBreak(BreakKind::kInvalidArgument, misuse.problem, misuse.subject, misuse.value, misuse.limit);
}

bool CheckInitialized(uint32_t site) {
  // The library is asked, in case it was started by a way that the probe does not see.
  int initialized = 0;
  int finalized = 0;
  library.Initialized(&initialized);
  library.Finalized(&finalized);
  if (initialized != 0 && finalized == 0) return true;
  Report(site, {finalized != 0 ? "after-finalize" : "before-init"});
  return false;
}

}  // namespace rankscope::probe::mpi
