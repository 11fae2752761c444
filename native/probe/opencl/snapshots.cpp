#include "probe/opencl/snapshots.h"

#include <unistd.h>

#include "probe/core/files.h"
#include "probe/core/history.h"
#include "probe/core/process.h"
#include "probe/opencl/completions.h"
#include "probe/opencl/held_events.h"
#include "probe/opencl/objects.h"

namespace rankscope::probe::opencl {
namespace {

constexpr const char* kFilePrefix = "snapshot-";
constexpr uint64_t kMaxSnapshotBytes = 64 << 20;
constexpr uint64_t kMaxPendingBytes = 256 << 20;
constexpr uint64_t kMaxStoredBytes = 256 << 20;
constexpr uint64_t kMinCharge = 64 << 10;  // Bounds the number of small ones too.

struct Snapshot {
  Trigger trigger;
  Upload upload;  // If it has a size, the copy goes to the history and not to a file.
  ObjectInfo memory;
  cl_command_queue ordered_queue;  // Its queue if that runs in order, else null.
  uint64_t file;
  size_t size;
  size_t region[3];  // Of an image.
  void* bytes;
  // Retained until the read has succeeded, and leaked otherwise: when a user event cancels commands, PoCL
  // frees an event that nobody retains and then unlocks it.
  cl_event events[3];
  int awaited;    // The commands that have yet to end.
  cl_int status;  // CL_COMPLETE unless one of them has failed.
  bool overtaken;
  pid_t owner;
  Snapshot* next;
};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Snapshot* pending;
RANKSCOPE_RESET_AT_FORK uint64_t pending_bytes;
// Those that have a file, oldest first.
RANKSCOPE_RESET_AT_FORK Snapshot* oldest;
RANKSCOPE_RESET_AT_FORK Snapshot* newest;
RANKSCOPE_RESET_AT_FORK uint64_t stored_bytes;
uint64_t files;

uint64_t ChargeOf(const Snapshot& snapshot) { return Max<uint64_t>(snapshot.size, kMinCharge); }
uint64_t StorageLimit() { return Min(kMaxStoredBytes, Max(kMinCharge, process.history_share / 2)); }

bool IsUpload(const Snapshot& snapshot) { return snapshot.upload.source.size != 0; }

void KeepUpload(const Upload& upload, const void* bytes) {
  format::Buffer source = upload.source;
  if (bytes == nullptr) source.captured = 0;
  if (IsRecording()) KeepCapture(upload.call, source, bytes);
}

void Report(const Snapshot& snapshot, const char* skipped) {
  if (IsUpload(snapshot)) return KeepUpload(snapshot.upload, skipped == nullptr ? snapshot.bytes : nullptr);
  MetadataRecord metadata("opencl.snapshot");
  metadata.Number("id", static_cast<int64_t>(snapshot.memory.id));
  metadata.Number("command", static_cast<int64_t>(snapshot.trigger.command))
      .Flag("before", snapshot.trigger.before);
  if (skipped != nullptr) {
    metadata.Text("skipped", skipped);
  } else {
    metadata.Number("file", static_cast<int64_t>(snapshot.file))
        .Number("size", static_cast<int64_t>(snapshot.size));
  }
  metadata.Write();
}

// Keeps the start of a large buffer, and the first rows of an image's first layer.
void Measure(Snapshot& snapshot, cl_mem memory) {
  const uint64_t limit = Min(kMaxSnapshotBytes, StorageLimit() / 2);
  if (snapshot.memory.kind == Kind::kBuffer) {
    snapshot.size =
        Min<uint64_t>(limit, GetInfoValue<size_t>(driver.clGetMemObjectInfo, memory, CL_MEM_SIZE));
    return;
  }
  const auto width = GetInfoValue<size_t>(driver.clGetImageInfo, memory, CL_IMAGE_WIDTH);
  const size_t row =
      Max<size_t>(1, width * GetInfoValue<size_t>(driver.clGetImageInfo, memory, CL_IMAGE_ELEMENT_SIZE));
  const size_t rows = Min<uint64_t>(
      limit / row, Max<size_t>(1, GetInfoValue<size_t>(driver.clGetImageInfo, memory, CL_IMAGE_HEIGHT)));
  snapshot.region[0] = width;
  snapshot.region[1] = rows;
  snapshot.region[2] = 1;
  snapshot.size = row * rows;
}

void Hold(Snapshot& snapshot, cl_event event) {
  cl_event* place = snapshot.events;
  while (*place != nullptr) ++place;
  HoldEvent(*place = event);
}

cl_event EnqueueRead(Snapshot& snapshot, cl_mem memory, const WaitList& wait_list) {
  const auto& [queue, count, events] = wait_list;
  const size_t origin[3] = {};
  const size_t offset = snapshot.upload.offset;
  const bool image = snapshot.memory.kind == Kind::kImage;
  const auto flags = GetInfoValue<cl_mem_flags>(driver.clGetMemObjectInfo, memory, CL_MEM_FLAGS);
  cl_event read = nullptr;
  if ((flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0) {
    const cl_int status = image ? driver.clEnqueueReadImage(queue, memory, CL_FALSE, origin, snapshot.region,
                                                            0, 0, snapshot.bytes, count, events, &read)
                                : driver.clEnqueueReadBuffer(queue, memory, CL_FALSE, offset, snapshot.size,
                                                             snapshot.bytes, count, events, &read);
    return status == CL_SUCCESS ? read : nullptr;
  }
  auto* context = GetInfoValue<cl_context>(driver.clGetMemObjectInfo, memory, CL_MEM_CONTEXT);
  cl_mem staging = driver.clCreateBuffer(context, CL_MEM_READ_WRITE, snapshot.size, nullptr, nullptr);
  if (staging == nullptr) return nullptr;
  cl_event copied = nullptr;
  cl_int status = image ? driver.clEnqueueCopyImageToBuffer(queue, memory, staging, origin, snapshot.region,
                                                            0, count, events, &copied)
                        : driver.clEnqueueCopyBuffer(queue, memory, staging, offset, 0, snapshot.size, count,
                                                     events, &copied);
  if (status == CL_SUCCESS) {
    status = driver.clEnqueueReadBuffer(queue, staging, CL_FALSE, 0, snapshot.size, snapshot.bytes, 1,
                                        &copied, &read);
    Hold(snapshot, copied);
    driver.clReleaseEvent(copied);
  }
  driver.clReleaseMemObject(staging);
  return status == CL_SUCCESS ? read : nullptr;
}

bool AddPending(Snapshot& snapshot) {
  const Lock lock(mutex);
  if (pending_bytes + ChargeOf(snapshot) > kMaxPendingBytes) return false;
  // Not Allocate, whose failure would end the recording.
  if ((snapshot.bytes = malloc(Max<size_t>(1, snapshot.size))) == nullptr) return false;
  pending_bytes += ChargeOf(snapshot);
  // The file number is unique across the job's processes, and exactly representable as a double.
  snapshot.file = (Hash(process.state->header.start_ticks, process.state->header.pid) >> 36 << 24) + ++files;
  snapshot.owner = getpid();
  snapshot.next = pending;
  StoreRelease(pending, &snapshot);
  return true;
}

// Removes a snapshot from the pending list. Returns whether a later command may have changed the memory.
bool RemovePending(Snapshot& snapshot) {
  const Lock lock(mutex);
  Snapshot** link = &pending;
  while (*link != &snapshot) link = &(*link)->next;
  StoreRelease(*link, snapshot.next);
  pending_bytes -= ChargeOf(snapshot);
  return snapshot.overtaken;
}

void EvictOldest() {
  Snapshot* evicted = oldest;
  oldest = evicted->next;
  if (oldest == nullptr) newest = nullptr;
  stored_bytes -= ChargeOf(*evicted);
  RemoveFile(kFilePrefix, evicted->file);
  ReleaseSpace(ChargeOf(*evicted));
  free(evicted);
}

bool MakeRoom(const Snapshot& snapshot) {
  const Lock lock(mutex);
  while (!ClaimSpace(ChargeOf(snapshot), format::Claim::kHistory)) {
    if (oldest == nullptr) return false;
    EvictOldest();
  }
  return true;
}

void Store(Snapshot* snapshot) {
  const Lock lock(mutex);
  snapshot->next = nullptr;
  (newest == nullptr ? oldest : newest->next) = snapshot;
  newest = snapshot;
  stored_bytes += ChargeOf(*snapshot);
  while (stored_bytes > StorageLimit() && oldest != newest) EvictOldest();
}

void Finish(Snapshot* snapshot, cl_int status) {
  const bool overtaken = RemovePending(*snapshot);
  for (cl_event event : snapshot->events) {
    if (event != nullptr && status == CL_COMPLETE) ReleaseHeldEvent(event);
  }
  const char* skipped = status != CL_COMPLETE ? "failed" : nullptr;
  if (overtaken) skipped = "overtaken";
  if (skipped == nullptr && !IsUpload(*snapshot) && !MakeRoom(*snapshot)) skipped = "budget";
  const bool written = skipped == nullptr && !IsUpload(*snapshot) && IsRecording() &&
                       WriteToFile(kFilePrefix, snapshot->file, 0, snapshot->bytes, snapshot->size);
  Report(*snapshot, skipped);
  free(snapshot->bytes);
  if (written) return Store(snapshot);
  free(snapshot);
}

void NoteEnded(cl_event /*event*/, cl_int status, void* data) {
  auto* snapshot = static_cast<Snapshot*>(data);
  // A forked child may complete a command of its parent's.
  if (snapshot->owner != getpid()) return;
  const CompletionScope scope;
  if (status != CL_COMPLETE) StoreRelease(snapshot->status, status);
  if (__atomic_sub_fetch(&snapshot->awaited, 1, __ATOMIC_ACQ_REL) == 0) Finish(snapshot, snapshot->status);
}

cl_event Start(Snapshot* snapshot, cl_mem memory, const WaitList& wait_list) {
  snapshot->ordered_queue = IsOutOfOrder(wait_list.queue) ? nullptr : wait_list.queue;
  if (snapshot->memory.mapped || !AddPending(*snapshot)) {
    Report(*snapshot, snapshot->memory.mapped ? "mapped" : "backlog");
    free(snapshot);
    return nullptr;
  }
  cl_event read = EnqueueRead(*snapshot, memory, wait_list);
  if (read == nullptr) {
    Finish(snapshot, CL_INVALID_OPERATION);
    return nullptr;
  }
  Hold(*snapshot, read);
  const bool is_upload = IsUpload(*snapshot);
  if (is_upload) Hold(*snapshot, *wait_list.events);
  // Intel's runtime makes the read even if the write has failed, which only the write's own callback tells.
  snapshot->awaited = is_upload ? 2 : 1;
  if ((is_upload && !RequestCompletion(*wait_list.events, NoteEnded, snapshot)) ||
      !RequestCompletion(read, NoteEnded, snapshot)) {
    Report(*snapshot, "failed");  // It stays pending, since the driver may still write to its bytes.
  }
  return read;
}

}  // namespace

bool IsOutOfOrder(cl_command_queue queue) {
  const auto flags =
      GetInfoValue<cl_command_queue_properties>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  return (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

cl_event TakeSnapshot(cl_mem memory, const WaitList& wait_list, const Trigger& trigger) {
  auto* snapshot = HasRoomForMetadata("OpenCL snapshots") ? Allocate<Snapshot>() : nullptr;
  if (snapshot == nullptr) return nullptr;
  snapshot->trigger = trigger;
  snapshot->memory = Inspect(memory);
  Measure(*snapshot, memory);
  return Start(snapshot, memory, wait_list);
}

void ReadBack(cl_mem buffer, const WaitList& after_write, const Upload& upload) {
  // Having waited for the write, a program may free the host memory in which such a buffer lies.
  const bool on_host = (GetInfoValue<cl_mem_flags>(driver.clGetMemObjectInfo, buffer, CL_MEM_FLAGS) &
                        CL_MEM_USE_HOST_PTR) != 0;
  auto* snapshot = on_host || after_write.events == nullptr ? nullptr : Allocate<Snapshot>();
  if (snapshot == nullptr) return KeepUpload(upload, nullptr);
  snapshot->upload = upload;
  snapshot->memory = Inspect(buffer);
  snapshot->size = upload.source.captured;
  if (cl_event read = Start(snapshot, buffer, after_write)) driver.clReleaseEvent(read);
}

bool HasPendingSnapshots() { return LoadAcquire(pending) != nullptr; }

void NoteWrite(cl_command_queue queue, const void* memory) {
  if (!HasPendingSnapshots()) return;
  const uint64_t storage = Inspect(memory).storage;
  const Lock lock(mutex);
  for (Snapshot* snapshot = pending; snapshot != nullptr; snapshot = snapshot->next) {
    const bool at_risk = !snapshot->trigger.before && snapshot->ordered_queue != queue;
    if (at_risk && snapshot->memory.storage == storage) snapshot->overtaken = true;
  }
}

}  // namespace rankscope::probe::opencl
