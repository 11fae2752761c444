#pragma once

#include "probe/opencl/commands.h"
#include "probe/opencl/profiling.h"
#include "probe/opencl/role.h"

// The roles of the functions that enqueue commands and ask about them.

namespace rankscope::probe::opencl {

struct Launches : Counted {
  static cl_int Invoke(Call& call, cl_api_clEnqueueNDRangeKernel target, cl_command_queue queue,
                       cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
                       const size_t* local, cl_uint wait_count, const cl_event* waits, cl_event* event) {
    Launch launch(call, kernel, {dimensions, offset, global, local}, {queue, wait_count, waits}, event);
    const Order& order = launch.order();
    return launch.End(
        target(queue, kernel, dimensions, offset, global, local, order.count, order.events, launch.event()));
  }
  static void Explain(Fact& error, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t* offset, const size_t* global, const size_t* local, ...) {
    ExplainLaunch(error, queue, kernel, {dimensions, offset, global, local});
  }
};

struct LaunchesTask : Counted {
  static constexpr size_t kOne = 1;
  static constexpr Range kRange{1, nullptr, &kOne, &kOne};

  static cl_int Invoke(Call& call, cl_api_clEnqueueTask target, cl_command_queue queue, cl_kernel kernel,
                       cl_uint wait_count, const cl_event* waits, cl_event* event) {
    Launch launch(call, kernel, kRange, {queue, wait_count, waits}, event);
    return launch.End(target(queue, kernel, launch.order().count, launch.order().events, launch.event()));
  }
  static void Explain(Fact& error, cl_command_queue queue, cl_kernel kernel, ...) {
    ExplainLaunch(error, queue, kernel, kRange);
  }
};

template <format::Direction kDirection>
struct Moves : Counted {
  static constexpr bool kMayWrite = kDirection == format::Direction::kSend;
};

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
    Command command(call, queue, event, call.kept());
    const cl_int status =
        target(queue, buffer, blocking, offset, size, host, wait_count, waits, command.event());
    if (status != CL_SUCCESS) return status;
    command.RecordTransfer(buffer, size);
    call.TraceHost(buffer, host, {kDirection, size});
    return status;
  }
  static void Explain(Fact& error, cl_command_queue /*queue*/, cl_mem buffer, cl_bool /*blocking*/,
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
};

template <format::Direction kDirection>
struct MovesImage : Moves<kDirection> {
  static Transfer TransferOf(cl_command_queue /*queue*/, cl_mem image, cl_bool /*blocking*/,
                             const size_t* /*origin*/, const size_t* region, ...) {
    if (region == nullptr || IdOf(image) == 0) return {};
    const auto pixel = Ask<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    return {kDirection, pixel * region[0] * region[1] * region[2]};
  }
};

struct CopiesBuffer : Counted {
  static void Explain(Fact& error, cl_command_queue /*queue*/, cl_mem from, cl_mem to, size_t from_offset,
                      size_t to_offset, size_t size, ...) {
    AddRange(error.BeginList("ranges"), from, from_offset, size);
    AddRange(error, to, to_offset, size);
    error.EndList();
  }
};

struct FillsBuffer : Counted {
  static void Explain(Fact& error, cl_command_queue /*queue*/, cl_mem buffer, const void* /*pattern*/,
                      size_t /*pattern_size*/, size_t offset, size_t size, ...) {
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
  static void Explain(Fact& error, cl_command_queue /*queue*/, cl_mem buffer, cl_bool /*blocking*/,
                      cl_map_flags /*flags*/, size_t offset, size_t size, ...) {
    AddRange(error.BeginList("ranges"), buffer, offset, size);
    error.EndList();
  }
};

}  // namespace rankscope::probe::opencl
