#include "probe/mpi/pending_buffers.h"

#include "probe/mpi/footprint.h"
#include "probe/mpi/misuse.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxPending = 256;

}  // namespace

struct PendingBuffers {
  uint32_t site;
  int slot;
  Footprint send;
  Footprint receive;
  uint64_t summed_bytes;
  uint64_t checksum;
};

namespace {

Mutex mutex;
PendingBuffers* pending[kMaxPending];
int pending_count;

void CheckAgainstPending(const PendingBuffers& buffers) {
  for (int slot = 0; slot < pending_count; ++slot) {
    const PendingBuffers& other = *pending[slot];
    if (Overlap(buffers.receive, other.receive))
      Report(buffers.site, {"overlaps-receive", "receive", 0, 0, other.site});
    if (Overlap(buffers.send, other.receive))
      Report(buffers.site, {"overlaps-receive", "send", 0, 0, other.site});
    if (Overlap(buffers.receive, other.send))
      RecordMisuse(buffers.site, {"overlaps-send", "receive", 0, 0, other.site});
  }
}

}  // namespace

void CheckBuffers(Thread& thread, const format::Call& call, Operation& operation, bool stays_pending) {
  // The parts for neighbours that do not exist are never touched, and a partitioned buffer is filled later.
  if (operation.among_neighbours || operation.kind == Operation::kPartitioned) return;
  const bool in_place = operation.send.in_place || operation.receive.in_place;
  PendingBuffers buffers{call.site, 0, FootprintOf(operation.send), {}, 0, 0};
  // A scatter's root receives nothing in place.
  if (!operation.receive.in_place || operation.send.in_place)
    buffers.receive = FootprintOf(operation.receive);
  if (OverlapsItself(buffers.receive)) Report(call.site, {"overlaps-itself"});
  if (!in_place && Overlap(buffers.send, buffers.receive)) Report(call.site, {"aliased"});
  if (stays_pending && !in_place && buffers.send.size > 0) {
    const uint64_t size = Min(operation.send.size, operation.capture_limit);
    buffers.summed_bytes = Sum(thread, operation.send, size, buffers.checksum);
  }

  const Lock lock(mutex, library.threads_overlap);
  CheckAgainstPending(buffers);
  if (stays_pending && pending_count < kMaxPending) operation.pending = Allocate<PendingBuffers>();
  if (operation.pending == nullptr) {
    free(buffers.send.runs);
    free(buffers.receive.runs);
    return;
  }
  buffers.slot = pending_count++;
  *(pending[buffers.slot] = operation.pending) = buffers;
}

void ReleasePendingBuffers(Thread* thread, const Operation& operation) {
  PendingBuffers* buffers = operation.pending;
  if (thread != nullptr && buffers->summed_bytes > 0) {
    uint64_t checksum = 0;
    const uint64_t summed = Sum(*thread, operation.send, buffers->summed_bytes, checksum);
    if (summed != buffers->summed_bytes || checksum != buffers->checksum) {
      const format::ThreadFile& file = *thread->file;
      Report(buffers->site,
             {"modified", "", 0, 0, file.recent_calls[file.header.calls % format::kRecentCalls].site});
    }
  }
  {
    const Lock lock(mutex, library.threads_overlap);
    (pending[buffers->slot] = pending[--pending_count])->slot = buffers->slot;
  }
  free(buffers->send.runs);
  free(buffers->receive.runs);
  free(buffers);
}

}  // namespace rankscope::probe::mpi
