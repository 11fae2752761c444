#include "probe/mpi/unknown_calls.h"

#include "probe/core/buffer_in_use.h"
#include "probe/core/metadata.h"
#include "probe/mpi/events.h"

namespace rankscope::probe::mpi {

void NoteUnseenWork() {
  static bool noted;
  if (!StartRecording() || __atomic_exchange_n(&noted, true, __ATOMIC_RELAXED)) return;
  MetadataRecord("mpi.unseen").Write();
  StopCheckingBuffersInUse(false);
  EndEvents(format::EndReason::kUnfollowed);
}

bool NoteUnknownCall(const char* name) {
  if (this_thread != nullptr && this_thread->active_stack != 0) return false;
  NoteUnseenWork();
  if (IsRecording()) MetadataRecord("mpi.unseen.call").Text("name", name).Write();
  return true;
}

}  // namespace rankscope::probe::mpi
