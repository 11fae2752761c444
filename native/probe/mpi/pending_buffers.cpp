#include "probe/mpi/pending_buffers.h"

#include "probe/mpi/misuse.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxRuns = 1024;
constexpr int kMaxPending = 256;

struct Run {
  uintptr_t start;
  uintptr_t end;
};

// A buffer's first runs of bytes, by address.
struct Footprint {
  int size;
  Run* runs;  // Null if there is at most one.
  Run bounds;

  const Run& operator[](int index) const { return runs == nullptr ? bounds : runs[index]; }
};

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

int CompareRuns(const void* a, const void* b) {
  const uintptr_t first = static_cast<const Run*>(a)->start;
  const uintptr_t second = static_cast<const Run*>(b)->start;
  return static_cast<int>(first > second) - static_cast<int>(first < second);
}

Footprint FootprintOf(const Transfer& transfer) {
  if (transfer.size == 0 || !transfer.CanCapture()) return {};
  if (transfer.parts == nullptr && transfer.type->IsDense()) {
    const auto start = reinterpret_cast<uintptr_t>(transfer.address);
    return {1, nullptr, {start, start + transfer.size}};
  }
  int count = 0;
  transfer.ForEachRun(transfer.size, [&count](const void*, uint64_t) { return ++count < kMaxRuns; });
  Footprint footprint{0, Allocate<Run>(count), {UINTPTR_MAX, 0}};
  if (footprint.runs == nullptr) return {};
  transfer.ForEachRun(transfer.size, [&](const void* address, uint64_t length) {
    const auto start = reinterpret_cast<uintptr_t>(address);
    footprint.runs[footprint.size++] = {start, start + length};
    footprint.bounds = {Min(footprint.bounds.start, start), Max(footprint.bounds.end, start + length)};
    return footprint.size < count;
  });
  qsort(footprint.runs, footprint.size, sizeof(Run), CompareRuns);
  return footprint;
}

bool OverlapsItself(const Footprint& footprint) {
  for (int index = 1; index < footprint.size; ++index) {
    if (footprint.runs[index].start < footprint.runs[index - 1].end) return true;
  }
  return false;
}

bool Overlap(const Footprint& a, const Footprint& b) {
  if (a.bounds.end <= b.bounds.start || b.bounds.end <= a.bounds.start) return false;
  for (int left = 0, right = 0; left < a.size && right < b.size;) {
    if (a[left].end <= b[right].start) {
      ++left;
    } else if (b[right].end <= a[left].start) {
      ++right;
    } else {
      return true;
    }
  }
  return false;
}

// Returns how many of the first `size` bytes could be read.
uint64_t Sum(Thread& thread, const Transfer& transfer, uint64_t size, uint64_t& sum) {
  return transfer.ForEachRun(size, [&](const void* address, uint64_t length) {
    if (!thread.CanRead(address, length)) return false;
    const auto* bytes = static_cast<const uint8_t*>(address);
    uint64_t value = sum;
    for (uint64_t word = 0; length >= sizeof word; length -= sizeof word, bytes += sizeof word) {
      memcpy(&word, bytes, sizeof word);
      value = (value << 7 | value >> 57) + word * kGoldenRatio;
    }
    for (; length > 0; --length) value = Hash(value, *bytes++);
    sum = value;
    return true;
  });
}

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
