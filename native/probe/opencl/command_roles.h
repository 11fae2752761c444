#pragma once

#include <tuple>

#include "probe/opencl/commands.h"
#include "probe/opencl/host_writes.h"
#include "probe/opencl/profiling.h"
#include "probe/opencl/role.h"

// The roles of the functions that enqueue or wait for commands.

namespace rankscope::probe::opencl {

inline const void* EventAt(const cl_event* event) { return event == nullptr ? nullptr : *event; }

struct Launches : Counted {
  static constexpr bool kMakesProgress = true;

  static uint64_t LocalSizeOf(cl_command_queue /*queue*/, cl_kernel /*kernel*/, cl_uint dimensions,
                              const size_t* /*offset*/, const size_t* /*global*/, const size_t* local, ...) {
    uint64_t hash = 0;
    for (cl_uint index = 0; local != nullptr && dimensions <= 3 && index < dimensions; ++index)
      hash = Hash(hash, local[index]);
    return hash;
  }
  static cl_int Invoke(Call& call, cl_api_clEnqueueNDRangeKernel target, cl_command_queue queue,
                       cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
                       const size_t* local, cl_uint wait_count, const cl_event* waits, cl_event* event) {
    Launch launch(call, kernel, {dimensions, offset, global, local}, {queue, wait_count, waits}, event);
    const WaitList wait_list = launch.wait_list();
    return launch.End(target(queue, kernel, dimensions, offset, global, local, wait_list.count,
                             wait_list.events, launch.event()));
  }
  static void Explain(MetadataRecord& error, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t* offset, const size_t* global, const size_t* local, ...) {
    ExplainLaunch(error, queue, kernel, {dimensions, offset, global, local});
  }
};

struct LaunchesTask : Counted {
  static constexpr bool kMakesProgress = true;
  static constexpr size_t kOne = 1;
  static constexpr Range kRange{1, nullptr, &kOne, &kOne};

  static cl_int Invoke(Call& call, cl_api_clEnqueueTask target, cl_command_queue queue, cl_kernel kernel,
                       cl_uint wait_count, const cl_event* waits, cl_event* event) {
    Launch launch(call, kernel, kRange, {queue, wait_count, waits}, event);
    return launch.End(
        target(queue, kernel, launch.wait_list().count, launch.wait_list().events, launch.event()));
  }
  static void Explain(MetadataRecord& error, cl_command_queue queue, cl_kernel kernel, ...) {
    ExplainLaunch(error, queue, kernel, kRange);
  }
};

template <format::Direction kDirection>
struct Moves : Counted {
  static constexpr bool kMayWrite = kDirection == format::Direction::kSend;
  static constexpr bool kMakesProgress = !kMayWrite;

  static void NoteRead(cl_command_queue queue, cl_bool blocking, const void* host, size_t size,
                       const cl_event* event) {
    if (!kMayWrite && blocking == CL_FALSE) NoteHostWrite(queue, EventAt(event), host, size);
  }
};

// The host bytes that `region` spans. A pitch of 0 stands for no padding.
inline size_t SpanOf(const size_t* origin, const size_t* region, size_t item, size_t row_pitch,
                     size_t slice_pitch) {
  const size_t row = Max(row_pitch, item * region[0]);
  const size_t slice = Max(slice_pitch, row * region[1]);
  return (origin[2] + region[2]) * slice + origin[1] * row + origin[0];
}

template <format::Direction kDirection>
struct MovesBuffer : Moves<kDirection> {
  static Transfer TransferOf(cl_command_queue /*queue*/, cl_mem /*buffer*/, cl_bool blocking,
                             size_t /*offset*/, size_t size, const void* host, ...) {
    const bool in_place = kDirection == format::Direction::kSend || blocking != CL_FALSE;
    return {kDirection, size, in_place ? host : nullptr};
  }
  template <class Target, class Host>
  static cl_int Invoke(Call& call, Target target, cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                       size_t offset, size_t size, Host host, cl_uint wait_count, const cl_event* waits,
                       cl_event* event) {
    const bool staged =
        Moves<kDirection>::kMayWrite && blocking == CL_FALSE && call.kept() && MayBeWrittenLater(host, size);
    Command command(call, queue, event, call.kept());
    const cl_int status =
        target(queue, buffer, blocking, offset, size, host, wait_count, waits, command.event());
    if (status != CL_SUCCESS) return status;
    Moves<kDirection>::NoteRead(queue, blocking, host, size, event);
    if (staged && size > 0)
      call.CaptureOnDevice(buffer, offset, {queue, 1, command.event()}, {kDirection, size, host});
    command.RecordTransfer(buffer, size);
    call.TraceHost(buffer, host, {kDirection, size});
    return status;
  }
  static void Explain(MetadataRecord& error, cl_command_queue /*queue*/, cl_mem buffer, cl_bool /*blocking*/,
                      size_t offset, size_t size, const void* host, ...) {
    AddRange(error.BeginList("ranges"), buffer, offset, size);
    error.EndList().Flag("host", host != nullptr);
  }
};

template <format::Direction kDirection>
struct MovesRectangle : Moves<kDirection> {
  static Transfer TransferOf(cl_command_queue /*queue*/, cl_mem /*buffer*/, cl_bool /*blocking*/,
                             const size_t* /*origin*/, const size_t* /*host_origin*/, const size_t* region,
                             ...) {
    return {kDirection, region == nullptr ? 0 : region[0] * region[1] * region[2]};
  }
  static void Succeeded(uint32_t /*site*/, cl_command_queue queue, cl_mem /*buffer*/, cl_bool blocking,
                        const size_t* /*origin*/, const size_t* host_origin, const size_t* region,
                        size_t /*row_pitch*/, size_t /*slice_pitch*/, size_t host_row_pitch,
                        size_t host_slice_pitch, const void* host, cl_uint /*wait_count*/,
                        const cl_event* /*waits*/, const cl_event* event) {
    const size_t span = SpanOf(host_origin, region, 1, host_row_pitch, host_slice_pitch);
    Moves<kDirection>::NoteRead(queue, blocking, host, span, event);
  }
};

template <format::Direction kDirection>
struct MovesImage : Moves<kDirection> {
  static Transfer TransferOf(cl_command_queue /*queue*/, cl_mem image, cl_bool /*blocking*/,
                             const size_t* /*origin*/, const size_t* region, ...) {
    if (region == nullptr || IdOf(image) == 0) return {};
    const auto pixel = GetInfoValue<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    return {kDirection, pixel * region[0] * region[1] * region[2]};
  }
  static void Succeeded(uint32_t /*site*/, cl_command_queue queue, cl_mem image, cl_bool blocking,
                        const size_t* /*origin*/, const size_t* region, size_t row_pitch, size_t slice_pitch,
                        const void* host, cl_uint /*wait_count*/, const cl_event* /*waits*/,
                        const cl_event* event) {
    constexpr size_t kCorner[3] = {};
    const auto pixel = GetInfoValue<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    // The images of a one-dimensional array are its rows, a slice apart.
    const size_t span =
        SpanOf(kCorner, region, pixel, row_pitch, slice_pitch * (region[2] > 1 ? 1 : region[1]));
    Moves<kDirection>::NoteRead(queue, blocking, host, span, event);
  }
};

struct CopiesSvm : Counted {
  static void Succeeded(uint32_t /*site*/, cl_command_queue queue, cl_bool blocking, const void* to,
                        const void* /*from*/, size_t size, cl_uint /*wait_count*/, const cl_event* /*waits*/,
                        const cl_event* event) {
    if (blocking == CL_FALSE) NoteHostWrite(queue, EventAt(event), to, size);
  }
};

struct RunsOnHost : Counted {
  template <class... Rest>
  static void Succeeded(uint32_t /*site*/, cl_command_queue queue, Rest... rest) {
    NoteHostWrite(queue, EventAt(std::get<cl_event*>(std::tuple(rest...))), nullptr, kAllMemory);
  }
};

struct Finishes : Counted {
  static cl_int Invoke(Call& /*call*/, cl_api_clFinish target, cl_command_queue queue) {
    const uint64_t noted = HostWritesNoted();
    const cl_int status = target(queue);
    if (status == CL_SUCCESS) ForgetHostWrites(queue, noted);
    return status;
  }
};

struct WaitsForEvents : Counted {
  static void Succeeded(uint32_t /*site*/, cl_uint count, const cl_event* events) {
    for (cl_uint index = 0; index < count; ++index) ForgetHostWrites(events[index], HostWritesNoted());
  }
};

// Until a user event is set, the program may still fill any memory that a waiting command will read.
struct MakesUserEvent : Counted {
  static cl_event Invoke(Call& /*call*/, cl_api_clCreateUserEvent target, cl_context context, cl_int* error) {
    cl_event event = target(context, error);
    if (event != nullptr) NoteHostWrite(nullptr, event, nullptr, kAllMemory);
    return event;
  }
};

struct SetsUserEvent : Counted {
  static void Before(uint32_t /*site*/, cl_event event, ...) { ForgetHostWrites(event, HostWritesNoted()); }
};

struct CopiesBuffer : Counted {
  static void Explain(MetadataRecord& error, cl_command_queue /*queue*/, cl_mem from, cl_mem to,
                      size_t from_offset, size_t to_offset, size_t size, ...) {
    AddRange(error.BeginList("ranges"), from, from_offset, size);
    AddRange(error, to, to_offset, size);
    error.EndList();
  }
};

struct FillsBuffer : Counted {
  static void Explain(MetadataRecord& error, cl_command_queue /*queue*/, cl_mem buffer,
                      const void* /*pattern*/, size_t /*pattern_size*/, size_t offset, size_t size, ...) {
    AddRange(error.BeginList("ranges"), buffer, offset, size);
    error.EndList();
  }
};

template <int kChange>
struct Maps : Counted {
  static void Succeeded(uint32_t /*site*/, cl_command_queue /*queue*/, cl_mem memory, ...) {
    NoteMapped(memory, kChange);
  }
  using Counted::Explain;
  static void Explain(MetadataRecord& error, cl_command_queue /*queue*/, cl_mem buffer, cl_bool /*blocking*/,
                      cl_map_flags /*flags*/, size_t offset, size_t size, ...) {
    AddRange(error.BeginList("ranges"), buffer, offset, size);
    error.EndList();
  }
};

// The mapped memory is filled only when the command runs.
struct MapsMemory : Maps<1> {
  template <class Target, class... Rest>
  static void* Invoke(Call& /*call*/, Target target, cl_command_queue queue, cl_mem memory, cl_bool blocking,
                      Rest... rest) {
    void* host = target(queue, memory, blocking, rest...);
    if (host == nullptr || blocking != CL_FALSE) return host;
    const auto size = GetInfoValue<size_t>(driver.clGetMemObjectInfo, memory, CL_MEM_SIZE);
    NoteHostWrite(queue, EventAt(std::get<cl_event*>(std::tuple(rest...))), host, size);
    return host;
  }
};

}  // namespace rankscope::probe::opencl
