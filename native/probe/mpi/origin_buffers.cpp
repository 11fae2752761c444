#include "probe/mpi/origin_buffers.h"

#include <initializer_list>

#include "probe/core/buffer_contents.h"
#include "probe/core/metadata.h"
#include "probe/mpi/pending_buffers.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxOpen = 1024;
// How much of a buffer is summed where its call is not kept.
constexpr uint64_t kFewBytes = 4096;

struct ReadBuffer {
  Transfer transfer;
  Footprint footprint;
  uint64_t summed_bytes;
  uint64_t checksum;
  BufferInUse use;
};

}  // namespace

struct OriginBuffers {
  AccessLog* window;
  format::Call call;
  uint64_t capture_limit;
  ReadBuffer read[2];
  Transfer fetched;
  Footprint written;
  BufferInUse fetched_use;
  ArrivalWatch arrival;
  int slot;
  bool is_accepted;
  bool has_request;
  bool is_shared;  // Another call writes to one of its buffers, which explains any change.
  const Thread* completer;
};

int open_origin_buffers;

namespace {

OriginBuffers* open[kMaxOpen];
int open_requests;

// extension/features/races/origin-buffers.ts has the message for each problem. Both texts are literals.
void Record(const OriginBuffers& buffers, const char* problem, const char* buffer, uint32_t other_site,
            uint64_t bytes) {
  static Map<bool> recorded;
  const uint64_t key = Hash(Hash(buffers.call.site, other_site), reinterpret_cast<uintptr_t>(problem));
  bool* known = recorded.Insert(key | 1);
  if (known == nullptr || *known || !HasRoomForMetadata("races of one-sided calls' buffers")) return;
  *known = true;
  MetadataRecord metadata("window.buffer");
  metadata.Number("site", buffers.call.site).Number("target", buffers.call.peer).Text("problem", problem);
  metadata.Text("buffer", buffer).Number("other", other_site).Number("bytes", bytes).Write();
}

const char* NameOf(const OriginBuffers& buffers, const ReadBuffer& read) {
  return &read == buffers.read ? "origin" : "compare";
}

uint64_t SharedBytes(const Footprint& a, const Footprint& b) {
  uint64_t bytes = 0;
  for (int left = 0, right = 0; left < a.size && right < b.size;) {
    const uintptr_t end = Min(a[left].end, b[right].end);
    bytes += end - Min(end, Max(a[left].start, b[right].start));
    ++(a[left].end == end ? left : right);
  }
  return bytes;
}

// Returns whether the buffer of a later call conflicts with any that is open.
bool CheckAgainstOpen(uint32_t site, const Footprint& footprint, bool writes) {
  bool conflicts = false;
  for (int slot = 0; footprint.size > 0 && slot < open_origin_buffers; ++slot) {
    OriginBuffers& other = *open[slot];
    const auto check = [&](const Footprint& used, const char* name) {
      if (other.completer != nullptr || !Overlap(footprint, used)) return;
      Record(other, writes ? "written" : "read", name, site, SharedBytes(footprint, used));
      conflicts = other.is_shared = true;
    };
    if (other.fetched_use.is_live()) check(other.written, "result");
    for (const ReadBuffer& read : other.read) {
      if (writes && read.use.is_live()) check(read.footprint, NameOf(other, read));
    }
  }
  return conflicts;
}

void BeginUse(Thread& thread, BufferInUse& use, const OriginBuffers& buffers, const Transfer& transfer) {
  use.Begin(buffers.call.site, BufferRole::kOrigin, FirstByteOf(transfer));
  if (buffers.capture_limit != 0) use.FindFrame(thread);
}

// Memory that is gone has been reported as such.
bool Lasts(Thread& thread, BufferInUse& use, uint32_t site) {
  use.CheckFrame(thread, site);
  return use.is_live();
}

void CheckFetched(Thread& thread, OriginBuffers& buffers, uint32_t site) {
  if (!Lasts(thread, buffers.fetched_use, site) || buffers.is_shared) return;
  buffers.arrival.Look(thread);
  if (buffers.arrival.written_at() != ArrivalWatch::kNone)
    Record(buffers, "changed", "result", site, buffers.fetched.size);
}

void CheckRead(Thread& thread, OriginBuffers& buffers, uint32_t site) {
  for (ReadBuffer& read : buffers.read) {
    uint64_t checksum = 0;
    if (!Lasts(thread, read.use, site) || buffers.is_shared || read.summed_bytes == 0) continue;
    if (Sum(thread, read.transfer, read.summed_bytes, checksum) == read.summed_bytes &&
        checksum != read.checksum)
      Record(buffers, "changed", NameOf(buffers, read), site, read.transfer.size);
  }
}

void KeepFetched(Thread& thread, const OriginBuffers& buffers) {
  if (buffers.capture_limit == 0 || !buffers.fetched_use.is_live()) return;
  buffers.fetched.Capture(thread, buffers.call, format::Direction::kReceive, buffers.fetched.size,
                          buffers.capture_limit);
}

// The last open one takes its slot.
void Close(OriginBuffers* buffers) {
  (open[buffers->slot] = open[open_origin_buffers - 1])->slot = buffers->slot;
  StoreRelease(open_origin_buffers, open_origin_buffers - 1);
  if (buffers->has_request) StoreRelease(open_requests, open_requests - 1);
  buffers->fetched_use.End();
  buffers->arrival.End();
  for (ReadBuffer& read : buffers->read) {
    read.use.End();
    read.transfer.Release();
    free(read.footprint.runs);
  }
  buffers->fetched.Release();
  free(buffers->written.runs);
  free(buffers);
}

Transfer Retained(const Transfer& transfer) {
  datatypes.Retain(transfer.type);
  return transfer;
}

}  // namespace

OriginBuffers* OpenOriginBuffers(Thread& thread, AccessLog& window, const format::Call& call,
                                 const Operation& operation, const Transfer& compared) {
  if (open_origin_buffers == kMaxOpen) return nullptr;
  auto* buffers = Allocate<OriginBuffers>();
  if (buffers == nullptr) return nullptr;
  buffers->window = &window;
  buffers->call = call;
  buffers->capture_limit = operation.capture_limit;
  buffers->fetched = Retained(operation.receive);
  buffers->written = FootprintOf(operation.receive);
  BeginUse(thread, buffers->fetched_use, *buffers, operation.receive);
  if (buffers->written.size == 1)
    buffers->arrival.Begin(thread, call, buffers->written.bounds.start, operation.receive.size);
  buffers->is_shared = CheckAgainstOpen(call.site, buffers->written, true);
  for (ReadBuffer& read : buffers->read) {
    read.transfer = Retained(&read == buffers->read ? operation.send : compared);
    read.footprint = FootprintOf(read.transfer);
    BeginUse(thread, read.use, *buffers, read.transfer);
    buffers->is_shared |= CheckAgainstOpen(call.site, read.footprint, false);
    if (read.footprint.size == 0 || Overlap(read.footprint, buffers->written)) continue;
    const uint64_t size = Min(read.transfer.size, Max(kFewBytes, operation.capture_limit));
    read.summed_bytes = Sum(thread, read.transfer, size, read.checksum);
  }
  buffers->slot = open_origin_buffers;
  open[buffers->slot] = buffers;
  StoreRelease(open_origin_buffers, open_origin_buffers + 1);
  return buffers;
}

void AcceptOriginBuffers(Thread& thread, OriginBuffers& buffers, bool succeeded, bool has_request) {
  if (!succeeded) return Close(&buffers);
  buffers.is_accepted = true;
  buffers.has_request = has_request;
  if (has_request) StoreRelease(open_requests, open_requests + 1);
  buffers.arrival.Look(thread);
}

void BeginCompleting(Thread& thread, const AccessLog& window, int32_t target, uint32_t site) {
  for (int slot = open_origin_buffers - 1; slot >= 0; --slot) {
    OriginBuffers& buffers = *open[slot];
    if (buffers.window != &window || !buffers.is_accepted) continue;
    if (target != format::kAnyPeer && target != buffers.call.peer) continue;
    if (buffers.completer == nullptr) {
      CheckRead(thread, buffers, site);
      CheckFetched(thread, buffers, site);
      buffers.completer = &thread;
    }
    // The thread that made the call may use its buffers as soon as its own flush has returned.
    if ((buffers.call.id ^ thread.id_base) >> format::kOrdinalBits != 0) Close(&buffers);
  }
}

void EndCompleting(Thread& thread, const AccessLog& window, uint32_t site, Run exposed) {
  for (int slot = open_origin_buffers - 1; slot >= 0; --slot) {
    OriginBuffers& buffers = *open[slot];
    if (buffers.window != &window || buffers.completer != &thread) continue;
    if (buffers.written.bounds.end <= exposed.start || buffers.written.bounds.start >= exposed.end)
      CheckFetched(thread, buffers, site);
    KeepFetched(thread, buffers);
    Close(&buffers);
  }
}

void ForgetOriginBuffers(const AccessLog& window) {
  for (int slot = open_origin_buffers - 1; slot >= 0; --slot) {
    if (open[slot]->window == &window && open[slot]->is_accepted) Close(open[slot]);
  }
}

void CompleteAccessRequest(Thread& thread, uint64_t call) {
  if (LoadAcquire(open_requests) == 0) return;
  const Lock lock(one_sided_mutex, library.threads_overlap);
  for (int slot = open_origin_buffers - 1; slot >= 0; --slot) {
    OriginBuffers& buffers = *open[slot];
    if (buffers.call.id != call || !buffers.has_request || buffers.completer != nullptr) continue;
    CatchUpWithCalls(thread, false);
    if (buffers.fetched.used) buffers.window->EndRequest(call);
    CheckRead(thread, buffers, thread.NewestCall().site);
    CheckFetched(thread, buffers, thread.NewestCall().site);
    KeepFetched(thread, buffers);
    return Close(&buffers);
  }
}

void CheckAgainstOriginBuffers(uint32_t site, const Operation& operation) {
  // The parts for neighbours that do not exist are never touched, nor is a scatter's own part in place.
  if (operation.among_neighbours || (operation.receive.in_place && !operation.send.in_place)) return;
  const Lock lock(one_sided_mutex, library.threads_overlap);
  for (const bool writes : {false, true}) {
    const Footprint footprint = FootprintOf(writes ? operation.receive : operation.send);
    CheckAgainstOpen(site, footprint, writes);
    free(footprint.runs);
  }
}

}  // namespace rankscope::probe::mpi
