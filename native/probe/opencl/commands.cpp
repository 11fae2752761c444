#include "probe/opencl/commands.h"

#include "probe/opencl/completions.h"
#include "probe/opencl/held_events.h"
#include "probe/opencl/kernel_checks.h"
#include "probe/opencl/oclgrind.h"
#include "probe/opencl/profiling.h"
#include "probe/opencl/requests.h"

namespace rankscope::probe::opencl {
namespace {

constexpr const char* kCommandMetadata = "opencl.command";
// A kernel's first launches are always recorded: sampling is by call site, and one site may launch every
// kernel of a program.
constexpr uint64_t kAlwaysListedLaunches = 8;
constexpr cl_uint kMaxDimensions = 3;

uint64_t commands;

void NoteDone(cl_event event, cl_int status, void* number) {
  const CompletionScope scope;
  // The event of a failed command is leaked, as a snapshot's is.
  if (status != CL_COMPLETE) return;
  const DeviceTimes times = TimesOf(event);
  ReleaseHeldEvent(event);
  if (times.running < 0 || !IsRecording()) return;
  MetadataRecord metadata("opencl.timed");
  metadata.Number("command", reinterpret_cast<intptr_t>(number)).Number("nanoseconds", times.running);
  if (times.queued >= 0) metadata.Number("delay", times.queued);
  metadata.Write();
}

void AddSizes(MetadataRecord& metadata, const char* key, const size_t* sizes, cl_uint dimensions) {
  if (sizes == nullptr || dimensions > kMaxDimensions) return;
  metadata.BeginList(key);
  for (cl_uint index = 0; index < dimensions; ++index)
    metadata.Number(nullptr, static_cast<int64_t>(sizes[index]));
  metadata.EndList();
}

void AddLaunch(MetadataRecord& metadata, const Kernel& kernel, const Range& range) {
  metadata.Number("id", static_cast<int64_t>(kernel.id));
  AddSizes(metadata, "offset", range.offset, range.dimensions);
  AddSizes(metadata, "global", range.global, range.dimensions);
  AddSizes(metadata, "local", range.local, range.dimensions);
  AddArguments(metadata, kernel);
}

// Visits each live memory object among a kernel's arguments once.
template <class Visit>
void ForEachMemory(const Kernel& kernel, Visit visit) {
  for (const Argument& argument : kernel) {
    if (!argument.is_memory() || IdOf(argument.handle()) != argument.object) continue;
    const Argument* first = kernel.begin();
    while (first->object != argument.object) ++first;
    if (first == &argument) visit(static_cast<cl_mem>(const_cast<void*>(argument.handle())));
  }
}

void SnapshotAfter(cl_mem memory, cl_command_queue queue, cl_event done, uint64_t command) {
  if (cl_event read = TakeSnapshot(memory, {queue, 1, &done}, {command, false})) driver.clReleaseEvent(read);
}

struct EnqueuedCommand {
  cl_command_queue queue;
  cl_event done;
  uint64_t command;
  const Kernel* kernel;
  cl_mem buffer;
};

// Takes a snapshot if no other command can be changing the memory: after a command that uses it, or after any
// command on its context's only queue if that is in order.
bool SnapshotIfIdle(uint64_t object, void* data) {
  const auto& [queue, done, command, kernel, buffer] = *static_cast<EnqueuedCommand*>(data);
  auto* memory = static_cast<cl_mem>(const_cast<void*>(MemoryWithId(object)));
  if (memory == nullptr) return true;
  bool used = memory == buffer;
  if (kernel != nullptr) ForEachMemory(*kernel, [&](cl_mem argument) { used = used || argument == memory; });
  const ObjectInfo known = Inspect(memory);
  const bool idle = known.only_queue && known.context == Inspect(queue).context && !IsOutOfOrder(queue);
  if (known.mapped || known.kind == Kind::kPipe || !(used || idle)) return false;
  SnapshotAfter(memory, queue, done, command);
  return true;
}

}  // namespace

Command::Command(Call& call, cl_command_queue queue, cl_event* event, bool listed)
    : site_(call.site()), queue_(queue), event_(event), requested_(HasRequests()) {
  if (!(requested_ && HasRoomForMetadata("OpenCL snapshots")) &&
      !(listed && HasRoomForMinorMetadata("OpenCL commands")))
    return;
  number_ = __atomic_add_fetch(&commands, 1, __ATOMIC_RELAXED);
  enqueued_ = Microseconds();
  RequireEvent();
}

Command::~Command() {
  if (private_event_ != nullptr) driver.clReleaseEvent(private_event_);
}

void Command::Record(MetadataRecord& metadata, const Kernel* kernel, cl_mem buffer) {
  metadata.Number("number", static_cast<int64_t>(number_))
      .Number("queue", static_cast<int64_t>(IdOf(queue_)));
  metadata.Number("site", site_).Number("time", enqueued_).Write();
  // Intel's runtime tells no times of an event that nobody holds, even in its callback.
  HoldEvent(*event_);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the number needs no memory that a lost callback would leak.
  if (!RequestCompletion(*event_, NoteDone, reinterpret_cast<void*>(number_))) ReleaseHeldEvent(*event_);
  EnqueuedCommand enqueued{queue_, *event_, number_, kernel, buffer};
  if (requested_) ServeRequests(SnapshotIfIdle, &enqueued);
}

void Command::RecordTransfer(cl_mem buffer, size_t size) {
  if (!listed()) return;
  MetadataRecord metadata(kCommandMetadata);
  metadata.Number("id", static_cast<int64_t>(IdOf(buffer))).Number("size", static_cast<int64_t>(size));
  Record(metadata, nullptr, buffer);
}

Launch::Launch(Call& call, Kernel* kernel, const Range& range, const WaitList& wait_list, cl_event* event)
    : Command(call, wait_list.queue, event,
              kernel != nullptr && (call.kept() || kernel->launches < kAlwaysListedLaunches)),
      kernel_(kernel),
      range_(range),
      wait_list_(wait_list),
      own_waits_(wait_list.count) {
  if (kernel == nullptr) return;
  CheckArguments(*kernel, site());
  if (HasPendingSnapshots())
    ForEachMemory(*kernel, [&](cl_mem memory) { NoteWrite(wait_list.queue, memory); });
  const bool valid_waits = (wait_list.count == 0) == (wait_list.events == nullptr);
  watched_ = listed() && valid_waits && HasRequests() && IsWatched(kernel->name);
  if (watched_) SnapshotBefore();
  if (checks_kernels && valid_waits) mark_ = EnqueueLaunchMark(*kernel, site(), wait_list_);
  if (mark_ != nullptr) RequireEvent();
}

Launch::~Launch() {
  for (cl_uint index = own_waits_; index < wait_list_.count; ++index) driver.clReleaseEvent(waits_[index]);
  free(static_cast<void*>(waits_));
  if (mark_ != nullptr) driver.clReleaseEvent(mark_);
}

// The reads wait only for the kernel's own wait list, so making the kernel wait for them adds no dependency.
void Launch::SnapshotBefore() {
  if ((waits_ = Allocate<cl_event>(own_waits_ + kernel_->count)) == nullptr) return;
  const WaitList own = wait_list_;
  for (cl_uint index = 0; index < own.count; ++index) waits_[index] = own.events[index];
  ForEachMemory(*kernel_, [&](cl_mem memory) {
    if (cl_event read = TakeSnapshot(memory, own, {number(), true})) waits_[wait_list_.count++] = read;
  });
  if (wait_list_.count > own.count) wait_list_.events = waits_;
}

cl_int Launch::End(cl_int status) {
  if (status != CL_SUCCESS || kernel_ == nullptr) return status;
  ++kernel_->launches;
  if (mark_ != nullptr) CollectReportsAfter(*event());
  if (!listed()) return status;
  MetadataRecord metadata(kCommandMetadata);
  AddLaunch(metadata.Number("launch", static_cast<int64_t>(kernel_->launches)), *kernel_, range_);
  Record(metadata, kernel_, nullptr);
  if (watched_)
    ForEachMemory(*kernel_,
                  [&](cl_mem memory) { SnapshotAfter(memory, wait_list_.queue, *event(), number()); });
  return status;
}

void ExplainLaunch(MetadataRecord& error, cl_command_queue queue, cl_kernel kernel, const Range& range) {
  const Kernel* known = IdOf(kernel) == 0 || IdOf(queue) == 0 ? nullptr : FindKernel(kernel);
  if (known == nullptr) return;
  AddLaunch(error, *known, range);
  auto* device = GetInfoValue<cl_device_id>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  const auto get_info = [device](cl_kernel of, auto... rest) {
    return driver.clGetKernelWorkGroupInfo(of, device, rest...);
  };
  error.Number("largestGroup",
               static_cast<int64_t>(GetInfoValue<size_t>(get_info, kernel, CL_KERNEL_WORK_GROUP_SIZE)));
  const InfoList<size_t> required(get_info, kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  if (required.size() > 0 && *required.begin() != 0)
    AddSizes(error, "requiredGroup", required.begin(), required.size());
}

}  // namespace rankscope::probe::opencl
