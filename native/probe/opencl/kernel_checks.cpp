#include "probe/opencl/kernel_checks.h"

#include "format/oclgrind.h"
#include "probe/core/map.h"
#include "probe/core/process.h"
#include "probe/opencl/faults.h"
#include "probe/opencl/oclgrind.h"

namespace rankscope::probe::opencl {
namespace {

// OpenCL promises no more than 1,024 bytes of arguments.
constexpr size_t kMaxBuffers = 128;

struct BoundBuffer {
  cl_uint argument;
  uint64_t id;
  uint64_t address;
  uint64_t size;
};

struct CheckedLaunch {
  uint32_t site;
  uint64_t kernel;
  uint64_t kernel_name;  // A hash, since a program may make the same kernel again for each launch.
  uint64_t ordinal;
  size_t buffer_count;
  BoundBuffer buffers[kMaxBuffers];
};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Map<bool> known_faults;
RANKSCOPE_RESET_AT_FORK CheckedLaunch running;

// Whether the log names a fault that this site and kernel have not had: a heading, up to its first number,
// and a line of the kernel.
bool HasNewFault(const char* log) {
  bool found = false;
  uint64_t heading = 0;
  for (const char* line = log; *line != '\0'; line += strspn(line, "\n")) {
    const size_t length = strcspn(line, "\n");
    const bool is_heading = *line != '\t';
    if (is_heading)
      heading = HashText(running.kernel_name + running.site, line, strcspn(line, "0123456789\n"));
    if (is_heading || strncmp(line, "\tAt line", strlen("\tAt line")) == 0) {
      bool* known = known_faults.Insert(HashText(heading, line, is_heading ? 0 : length) | 1);
      if (known != nullptr && !*known) found = *known = true;
    }
    line += length;
  }
  return found;
}

void RecordReports() {
  char* log = TakeOclgrindLog();
  if (log != nullptr && running.kernel != 0 && IsRecording() && HasNewFault(log) &&
      HasRoomForMetadata("Oclgrind's reports")) {
    MetadataRecord record("opencl.reports");
    record.Number("site", running.site).Number("id", static_cast<int64_t>(running.kernel));
    record.Number("launch", static_cast<int64_t>(running.ordinal)).Text("log", log).BeginList("buffers");
    for (const BoundBuffer* buffer = running.buffers; buffer < running.buffers + running.buffer_count;
         ++buffer) {
      record.BeginObject(nullptr).Number("argument", buffer->argument).Hex("address", buffer->address);
      record.Number("id", static_cast<int64_t>(buffer->id))
          .Number("size", static_cast<int64_t>(buffer->size));
      record.EndObject();
    }
    record.EndList().Write();
  }
  free(log);
}

void BeginLaunch(void* launch) {
  const Lock lock(mutex);
  RecordReports();
  running = *static_cast<const CheckedLaunch*>(launch);
}

void EndLaunch(cl_event /*event*/, cl_int /*status*/, void* /*data*/) {
  const Lock lock(mutex);
  RecordReports();
}

}  // namespace

cl_event EnqueueLaunchMark(const Kernel& kernel, uint32_t site, const WaitList& wait_list) {
  if (IdOf(wait_list.queue) == 0) return nullptr;
  if (!IsOclgrind(
          GetInfoValue<cl_device_id>(driver.clGetCommandQueueInfo, wait_list.queue, CL_QUEUE_DEVICE))) {
    if (IsFirstFault(site, kNotSimulated)) {
      MetadataRecord("opencl.unchecked")
          .Number("site", site)
          .Number("id", static_cast<int64_t>(kernel.id))
          .Write();
    }
    return nullptr;
  }
  CheckedLaunch launch{site, kernel.id, HashText(0, kernel.name), kernel.launches + 1, 0, {}};
  for (const Argument& argument : kernel) {
    if (!argument.is_memory() || IdOf(argument.handle()) != argument.object) continue;
    auto* memory = static_cast<cl_mem>(const_cast<void*>(argument.handle()));
    const auto size = GetInfoValue<size_t>(driver.clGetMemObjectInfo, memory, CL_MEM_SIZE);
    const auto index = static_cast<cl_uint>(&argument - kernel.begin());
    if (launch.buffer_count < kMaxBuffers)
      launch.buffers[launch.buffer_count++] = {index, argument.object, OclgrindAddressOf(memory, size), size};
  }
  cl_event mark = nullptr;
  driver.clEnqueueNativeKernel(wait_list.queue, BeginLaunch, &launch, sizeof launch, 0, nullptr, nullptr,
                               wait_list.count, wait_list.events, &mark);
  return mark;
}

void CollectReportsAfter(cl_event launch) {
  driver.clSetEventCallback(launch, CL_COMPLETE, EndLaunch, nullptr);
}

}  // namespace rankscope::probe::opencl
