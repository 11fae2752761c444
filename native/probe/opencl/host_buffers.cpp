#include "probe/opencl/host_buffers.h"

#include "probe/core/buffer_contents.h"
#include "probe/core/buffer_in_use.h"
#include "probe/opencl/host_writes.h"

namespace rankscope::probe::opencl {

struct HostBuffer {
  BufferInUse use;
  uint64_t size;
  uint32_t site;
  cl_command_queue queue;
  cl_event event;
  bool is_summed;
  Stripes stripes;
  uint64_t checksum;
  ArrivalWatch arrival;
};

namespace {

constexpr int kMaxPending = 256;
constexpr int kMaxLooks = 8;
constexpr uint64_t kMaxSummedBytes = 576 << 10;

RANKSCOPE_RESET_AT_FORK Mutex mutex;
HostBuffer* pending[kMaxPending];  // The oldest first.
RANKSCOPE_RESET_AT_FORK int pending_count;
bool has_wait_lists;
bool has_stopped;
// One range around all that is shared with a device.
uintptr_t shared_start = UINTPTR_MAX;
uintptr_t shared_end;

void Dispose(HostBuffer* buffer) {
  buffer->use.End();
  buffer->arrival.End();
  free(buffer);
}

void StopComparing(HostBuffer& buffer) {
  buffer.is_summed = false;
  buffer.arrival.End();
}

void Compare(const Call& call, HostBuffer& buffer, bool with_checksum) {
  // A callback's call has no scope, and the stack is the outer call's.
  if (!call.scope()) return;
  Thread& thread = call.scope().thread();
  thread.pages.BeginCall();
  buffer.use.CheckFrame(thread, call.site());
  if (!buffer.use.is_live()) return StopComparing(buffer);
  uint64_t checksum = 0;
  buffer.arrival.Look(thread);
  const bool has_changed = with_checksum && buffer.is_summed && buffer.stripes.AddTo(thread, checksum) &&
                           checksum != buffer.checksum;
  if (!has_changed && buffer.arrival.written_at() == ArrivalWatch::kNone) return;
  ReportBufferFault({has_changed ? "changed" : "written", buffer.site, BufferRole::kHost, 0, call.site(),
                     has_changed ? 0 : buffer.arrival.written_at()});
  StopComparing(buffer);
}

template <class HasEnded>
void End(const Call& call, HasEnded has_ended) {
  int kept = 0;
  for (int index = 0; index < pending_count; ++index) {
    if (has_ended(index)) {
      Compare(call, *pending[index], true);
      Dispose(pending[index]);
    } else {
      pending[kept++] = pending[index];
    }
  }
  StoreRelease(pending_count, kept);
}

// A read may be ordered after the commands that use the same memory, and then it is free to change it.
void NoteRead(const Call& call, uintptr_t start, uintptr_t end) {
  for (int index = 0; index < pending_count; ++index) {
    HostBuffer& other = *pending[index];
    if (other.use.address() >= end || start >= other.use.address() + other.size) continue;
    Compare(call, other, true);
    StopComparing(other);
  }
}

}  // namespace

HostBuffer* BeginHostBuffer(const Call& call, const Transfer& row, bool blocks, bool has_more_rows) {
  const auto start = reinterpret_cast<uintptr_t>(row.host);
  if (start == 0 || row.size == 0 || start + row.size < start) return nullptr;
  const bool reads = row.direction == format::Direction::kReceive;
  if (call.kept()) CheckHeapBlock(call.scope().thread(), call.site(), BufferRole::kHost, start, row.size);
  const Lock lock(mutex);
  if (reads) NoteRead(call, start, has_more_rows ? UINTPTR_MAX : start + row.size);
  HostBuffer* buffer = blocks || has_stopped ? nullptr : Allocate<HostBuffer>();
  if (buffer == nullptr) return nullptr;
  buffer->size = row.size;
  buffer->site = call.site();
  buffer->use.Begin(call.site(), BufferRole::kHost, start);
  if (!call.kept()) return buffer;
  Thread& thread = call.scope().thread();
  buffer->use.FindFrame(thread);
  if ((start < shared_end && shared_start < start + row.size) || MayBeWrittenLater(row.host, row.size))
    return buffer;
  if (reads) {
    buffer->arrival.Begin(thread, call.scope().call(), start, row.size);
  } else {
    buffer->stripes = {start, row.size, Min(kMaxSummedBytes, call.scope().capture_limit())};
    buffer->is_summed = buffer->stripes.AddTo(thread, buffer->checksum);
  }
  return buffer;
}

void AcceptHostBuffer(HostBuffer* buffer, cl_int status, cl_command_queue queue, const cl_event* event) {
  const Lock lock(mutex);
  if (status != CL_SUCCESS || pending_count == kMaxPending) return Dispose(buffer);
  buffer->queue = queue;
  buffer->event = event == nullptr ? nullptr : *event;
  if (this_thread != nullptr) buffer->arrival.Look(*this_thread);
  pending[pending_count] = buffer;
  StoreRelease(pending_count, pending_count + 1);
}

void LookAtHostBuffers(const Call& call) {
  if (LoadAcquire(pending_count) == 0) return;
  const Lock lock(mutex);
  for (int index = 0; index < pending_count; ++index) {
    if (pending[index]->arrival.looks() < kMaxLooks) Compare(call, *pending[index], false);
  }
}

void EndHostBuffersOfQueue(const Call& call, cl_command_queue queue) {
  if (LoadAcquire(pending_count) == 0) return;
  const Lock lock(mutex);
  End(call, [queue](int index) { return pending[index]->queue == queue || LoadAcquire(has_wait_lists); });
}

// A command cannot have waited for a later one. When an event that is not a buffer's was made is not known.
void EndHostBuffersUpTo(const Call& call, const cl_event* events, cl_uint count) {
  if (LoadAcquire(pending_count) == 0) return;
  const Lock lock(mutex);
  int last = -1;
  for (const cl_event* event = events; event != events + count && last < pending_count; ++event) {
    int position = 0;
    while (position < pending_count && pending[position]->event != *event) ++position;
    last = Max(last, position);
  }
  End(call, [last](int index) { return index <= last; });
}

void EndHostBuffers(const Call& call) {
  if (LoadAcquire(pending_count) == 0) return;
  const Lock lock(mutex);
  End(call, [](int /*index*/) { return true; });
}

void ForgetEventOfHostBuffer(cl_event event) {
  if (LoadAcquire(pending_count) == 0) return;
  const Lock lock(mutex);
  for (int index = 0; index < pending_count; ++index) {
    if (pending[index]->event == event) pending[index]->event = nullptr;
  }
}

void NoteWaitList() { StoreRelease(has_wait_lists, true); }

void NoteSharedWithDevice(const void* address, size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  const Lock lock(mutex);
  shared_start = Min(shared_start, start);
  shared_end = Max(shared_end, start + size);
  for (int index = 0; index < pending_count; ++index) {
    HostBuffer& buffer = *pending[index];
    if (buffer.use.address() < start + size && start < buffer.use.address() + buffer.size)
      StopComparing(buffer);
  }
}

void StopFollowingHostBuffers(const Call& call) {
  const Lock lock(mutex);
  has_stopped = true;
  End(call, [](int /*index*/) { return true; });
}

}  // namespace rankscope::probe::opencl
