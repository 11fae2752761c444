#include "probe/mpi/pending_buffers.h"

#include <utility>

#include "probe/core/buffer_contents.h"
#include "probe/mpi/footprint.h"
#include "probe/mpi/misuse.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxKept = 256;
// Each kind of call looks at a pending receive's buffer until it has had this many looks.
constexpr int kLooksByStarts = 4;
constexpr int kLooksByBlockingCalls = 12;
constexpr int kLooksByWaits = 16;
// Of a send buffer that is too large to be summed whole, besides its first bytes.
constexpr uint64_t kSpreadBytes = 18 << 10;

// What only a kept call has.
struct Kept {
  uint32_t site;
  int slot;
  Footprint send;
  Footprint receive;
  Transfer sent;  // It holds its datatype, and its operation holds any parts.
  uint64_t summed_bytes;
  uint64_t checksum;
  ArrivalWatch arrival;
  uint32_t written_before;  // The call at which the watch first saw a write.
};

}  // namespace

struct PendingBuffers {
  BufferInUse send;
  BufferInUse receive;
  Kept* kept;
  PendingBuffers* next;  // Among the unused ones, or the completed sends.
};

bool has_new_pending_buffers;

namespace {

Mutex mutex;
PendingBuffers* kept_buffers[kMaxKept];
int kept_count;
PendingBuffers* unused;
PendingBuffers* completed_sends;
int completed_count;

// The functions down to the end of this namespace need the mutex.

PendingBuffers* BeginUse(uint32_t site, const Operation& operation) {
  const bool has_own_send = operation.send.size > 0 && !operation.send.in_place && operation.HasDestination();
  const uintptr_t send = has_own_send ? FirstByteOf(operation.send, operation.among_neighbours) : 0;
  const uintptr_t receive = FirstByteOf(operation.receive, operation.among_neighbours);
  if (send == 0 && receive == 0) return nullptr;
  PendingBuffers* buffers =
      unused != nullptr ? std::exchange(unused, unused->next) : Allocate<PendingBuffers>();
  if (buffers == nullptr) return nullptr;
  const bool is_file = operation.kind == Operation::kFileRead || operation.kind == Operation::kFileWrite;
  if (send != 0) buffers->send.Begin(site, is_file ? BufferRole::kFile : BufferRole::kSend, send);
  if (receive != 0) buffers->receive.Begin(site, is_file ? BufferRole::kFile : BufferRole::kReceive, receive);
  return buffers;
}

void Unlist(Kept& kept) {
  if (kept.slot >= 0) (kept_buffers[kept.slot] = kept_buffers[--kept_count])->kept->slot = kept.slot;
  kept.slot = -1;
}

void EndUse(PendingBuffers* buffers) {
  buffers->send.End();
  buffers->receive.End();
  if (Kept* kept = buffers->kept) {
    Unlist(*kept);
    kept->arrival.End();
    datatypes.Release(kept->sent.type);
    free(kept->send.runs);
    free(kept->receive.runs);
    free(kept);
    buffers->kept = nullptr;
  }
  buffers->next = std::exchange(unused, buffers);
}

// Returns how many of the first `size` bytes could be read.
uint64_t SumSent(Thread& thread, const Kept& kept, uint64_t size, uint64_t& sum) {
  const Run& bounds = kept.send.bounds;
  if (size < kept.sent.size && kept.send.runs == nullptr)
    Stripes(bounds.start + size, bounds.end - bounds.start - size, kSpreadBytes).AddTo(thread, sum);
  return Sum(thread, kept.sent, size, sum);
}

void CompareSent(Thread& thread, PendingBuffers& buffers) {
  const uint32_t site = thread.NewestCall().site;
  buffers.send.CheckFrame(thread, site);
  const Kept& kept = *buffers.kept;
  if (kept.summed_bytes == 0 || !buffers.send.is_live()) return;
  uint64_t checksum = 0;
  if (SumSent(thread, kept, kept.summed_bytes, checksum) == kept.summed_bytes && checksum == kept.checksum)
    return;
  if (buffers.send.role() == BufferRole::kFile)
    return ReportBufferFault({"changed", kept.site, BufferRole::kFile, 0, site});
  Report(kept.site, {"modified", "", 0, 0, site});
}

void Look(Thread& thread, PendingBuffers& buffers, uint32_t site, int most_looks) {
  buffers.send.CheckFrame(thread, site);
  buffers.receive.CheckFrame(thread, site);
  Kept& kept = *buffers.kept;
  if (!buffers.receive.is_live()) kept.arrival.End();
  if (!kept.arrival || kept.arrival.looks() >= most_looks) return;
  kept.arrival.Look(thread);
  if (kept.written_before == 0 && kept.arrival.written_at() != ArrivalWatch::kNone)
    kept.written_before = site;
}

void LookAtAll(Thread& thread, uint32_t site, int most_looks) {
  for (int slot = 0; slot < kept_count; ++slot) Look(thread, *kept_buffers[slot], site, most_looks);
}

// Returns whether another receive writes to the same bytes.
bool CheckAgainstPending(const Kept& call) {
  bool is_shared = false;
  for (int slot = 0; slot < kept_count; ++slot) {
    const PendingBuffers& buffers = *kept_buffers[slot];
    Kept& other = *buffers.kept;
    // Memory that is gone has been reported, and may belong to something else by now.
    const bool receives = buffers.receive.is_live();
    if (receives && Overlap(call.receive, other.receive)) {
      Report(call.site, {"overlaps-receive", "receive", 0, 0, other.site});
      other.arrival.End();
      is_shared = true;
    }
    if (receives && Overlap(call.send, other.receive))
      Report(call.site, {"overlaps-receive", "send", 0, 0, other.site});
    if ((buffers.send.is_live() || other.sent.in_place) && Overlap(call.receive, other.send))
      RecordMisuse(call.site, {"overlaps-send", "receive", 0, 0, other.site});
  }
  return is_shared;
}

}  // namespace

uintptr_t FirstByteOf(const Transfer& transfer, bool among_neighbours) {
  if (transfer.size == 0 || (transfer.division.peers != nullptr && transfer.parts == nullptr)) return 0;
  if (transfer.parts == nullptr && transfer.CanCapture() && transfer.type->map->dense)
    return reinterpret_cast<uintptr_t>(transfer.address);
  uintptr_t first = 0;
  const auto note = [&first](const void* run, uint64_t /*length*/) {
    first = reinterpret_cast<uintptr_t>(run);
    return false;
  };
  transfer.ForEachPart([&](const Part& part) {
    const bool goes_nowhere = among_neighbours && transfer.parts != nullptr && part.peer < 0;
    if (first != 0 || goes_nowhere || !LoadAcquire(part.type->has_read_map) || part.type->map == nullptr)
      return;
    uint64_t wanted = 1;
    ForEachRun(*part.type->map, reinterpret_cast<uintptr_t>(transfer.address) + part.displacement, part.count,
               wanted, note);
  });
  return first;
}

void CheckBuffers(Thread& thread, const format::Call& call, Operation& operation, bool stays_pending) {
  const bool in_place = operation.send.in_place || operation.receive.in_place;
  Kept kept{call.site, -1, {}, {}, operation.send, 0, 0, {}, 0};
  // The parts for neighbours that do not exist are never touched, and a partitioned buffer is filled later.
  if (!operation.among_neighbours && operation.kind != Operation::kPartitioned) {
    kept.send = FootprintOf(operation.send);
    // A scatter's root receives nothing in place.
    if (!operation.receive.in_place || operation.send.in_place) kept.receive = FootprintOf(operation.receive);
  }
  if (OverlapsItself(kept.receive)) Report(call.site, {"overlaps-itself"});
  if (!in_place && Overlap(kept.send, kept.receive)) Report(call.site, {"aliased"});
  if (stays_pending && !in_place && kept.send.size > 0) {
    const uint64_t size = Min(operation.send.size, operation.capture_limit);
    kept.summed_bytes = SumSent(thread, kept, size, kept.checksum) == size ? size : 0;
  }

  const Lock lock(mutex, library.threads_overlap);
  LookAtAll(thread, call.site, stays_pending ? kLooksByStarts : kLooksByBlockingCalls);
  const bool is_shared = CheckAgainstPending(kept);
  PendingBuffers* buffers = operation.pending = stays_pending ? BeginUse(call.site, operation) : nullptr;
  if (buffers == nullptr || kept_count == kMaxKept || (buffers->kept = Allocate<Kept>()) == nullptr) {
    free(kept.send.runs);
    free(kept.receive.runs);
    return;
  }
  // Other collectives than a broadcast or a scatter may use the receive buffer for what is not yet the
  // result.
  const bool only_receives = operation.kind == Operation::kCollective && !operation.send.used &&
                             operation.op == nullptr && operation.receive.parts == nullptr;
  if ((operation.kind == Operation::kPointToPoint || only_receives) && !in_place && !is_shared &&
      kept.receive.size == 1)
    kept.arrival.Begin(thread, call, kept.receive.bounds.start, operation.receive.size);
  datatypes.Retain(kept.sent.type);
  kept.slot = kept_count++;
  *buffers->kept = kept;
  kept_buffers[kept.slot] = buffers;
  buffers->send.FindFrame(thread);
  buffers->receive.FindFrame(thread);
}

bool HasKeptPendingBuffers() { return LoadAcquire(kept_count) != 0; }

void AcceptPendingBuffers(Thread& thread, const format::Call& call, Operation& operation) {
  const Lock lock(mutex, library.threads_overlap);
  if (operation.pending == nullptr) {
    operation.pending = BeginUse(call.site, operation);
  } else if (operation.pending->kept != nullptr) {
    operation.pending->kept->arrival.Look(thread);
    StoreRelease(has_new_pending_buffers, true);
  }
}

void LookAtPendingBuffers(const CallScope& scope) {
  const Lock lock(mutex, library.threads_overlap);
  LookAtAll(scope.thread(), scope.site().id, kLooksByBlockingCalls);
}

void LookBeforeCompleting(const CallScope& scope) {
  const Lock lock(mutex, library.threads_overlap);
  StoreRelease(has_new_pending_buffers, false);
  LookAtAll(scope.thread(), scope.site().id, kLooksByWaits);
}

void CompletePendingBuffers(Thread& thread, const Operation& operation, const MPI_Status& status) {
  const Lock lock(mutex, library.threads_overlap);
  PendingBuffers* buffers = std::exchange(operation.pending, nullptr);
  if (buffers == nullptr) return;
  if (const Kept* kept = buffers->kept) {
    CompareSent(thread, *buffers);
    Look(thread, *buffers, thread.NewestCall().site, INT32_MAX);
    // Beyond the message, a count that is too large may have taken in other variables.
    const uint64_t offset = kept->arrival.written_at();
    if (offset <
        (operation.kind == Operation::kPointToPoint ? ReceivedBytes(status) : operation.receive.size))
      ReportBufferFault({"written", kept->site, BufferRole::kReceive, 0, kept->written_before, offset});
  }
  EndUse(buffers);
}

void ForgetPendingBuffers(const Operation& operation) {
  const Lock lock(mutex, library.threads_overlap);
  if (PendingBuffers* buffers = std::exchange(operation.pending, nullptr)) EndUse(buffers);
}

void KeepCompletedSend(const Operation& operation) {
  const Lock lock(mutex, library.threads_overlap);
  Kept* kept = operation.pending->kept;
  if (kept == nullptr || !operation.sends || operation.receives || completed_count == kMaxKept) return;
  Unlist(*kept);
  operation.pending->next = completed_sends;
  StoreRelease(completed_sends, std::exchange(operation.pending, nullptr));
  ++completed_count;
}

void EndCompletedSends(Thread* thread) {
  if (LoadAcquire(completed_sends) == nullptr) return;
  const Lock lock(mutex, library.threads_overlap);
  while (PendingBuffers* buffers = completed_sends) {
    if (thread != nullptr) CompareSent(*thread, *buffers);
    StoreRelease(completed_sends, buffers->next);
    EndUse(buffers);
  }
  completed_count = 0;
}

}  // namespace rankscope::probe::mpi
