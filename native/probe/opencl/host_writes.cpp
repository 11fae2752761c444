#include "probe/opencl/host_writes.h"

#include "probe/core/basics.h"

namespace rankscope::probe::opencl {
namespace {

constexpr size_t kMaxWrites = 64;

struct HostWrite {
  const void* queue;
  const void* event;
  uintptr_t begin;
  uintptr_t end;
  uint64_t number;
};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
HostWrite writes[kMaxWrites];
size_t count;
uint64_t last_number;

uintptr_t EndOf(uintptr_t begin, size_t size) { return begin + Min<uintptr_t>(size, UINTPTR_MAX - begin); }

// A merged write keeps only the queue or event that both share, since only that completes both.
void Merge(HostWrite& into, const HostWrite& write) {
  into = {into.queue == write.queue ? write.queue : nullptr,
          into.event == write.event ? write.event : nullptr, Min(into.begin, write.begin),
          Max(into.end, write.end), write.number};
}

}  // namespace

void NoteHostWrite(const void* queue, const void* event, const void* address, size_t size) {
  const auto begin = reinterpret_cast<uintptr_t>(address);
  const Lock lock(mutex);
  StoreRelease(last_number, last_number + 1);
  const HostWrite write{queue, event, begin, EndOf(begin, size), last_number};
  HostWrite* same_queue = nullptr;
  for (HostWrite* known = writes; queue != nullptr && known < writes + count; ++known) {
    if (known->queue != queue) continue;
    if (known->begin == write.begin && known->end == write.end) return Merge(*known, write);
    same_queue = known;
  }
  if (count == kMaxWrites) return Merge(same_queue != nullptr ? *same_queue : writes[count - 1], write);
  writes[count] = write;
  StoreRelease(count, count + 1);
}

uint64_t HostWritesNoted() { return LoadAcquire(last_number); }

void ForgetHostWrites(const void* queue_or_event, uint64_t noted) {
  if (queue_or_event == nullptr || LoadAcquire(count) == 0) return;
  const Lock lock(mutex);
  size_t kept = 0;
  for (const HostWrite* write = writes; write < writes + count; ++write) {
    const bool ended = write->queue == queue_or_event || write->event == queue_or_event;
    if (!ended || write->number > noted) writes[kept++] = *write;
  }
  StoreRelease(count, kept);
}

bool MayBeWrittenLater(const void* address, size_t size) {
  const auto begin = reinterpret_cast<uintptr_t>(address);
  const Lock lock(mutex);
  for (const HostWrite* write = writes; write < writes + count; ++write) {
    if (write->begin < EndOf(begin, size) && begin < write->end) return true;
  }
  return false;
}

}  // namespace rankscope::probe::opencl
