#pragma once

#include "probe/opencl/call.h"
#include "probe/opencl/describe.h"
#include "probe/opencl/objects.h"

// What the layer does about a function besides counting it. Each hook takes the function's own arguments,
// and `...` stands for those at the end that it does not need.

namespace rankscope::probe::opencl {

// NOLINTBEGIN(cert-dcl50-cpp,modernize-avoid-variadic-functions)
struct Counted {
  static Transfer TransferOf(...) { return {}; }
  static void Before(uint32_t /*site*/, ...) {}
  static void Succeeded(uint32_t /*site*/, ...) {}
  static void Failed(uint32_t /*site*/, ...) {}
  // For a function that returns an object, which has been recorded by then.
  static void Created(uint32_t /*site*/, ...) {}
};

template <Kind kKind>
struct Retains : Counted {
  static void Succeeded(uint32_t site, const void* handle) { NoteRetained(kKind, handle, site); }
};

template <Kind kKind>
struct Releases : Counted {
  static void Before(uint32_t site, const void* handle) { NoteReleased(kKind, handle, site); }
};

// For a function whose last three arguments are a capacity, an array of handles and their number.
struct Lists : Counted {
  template <class First, class Second, class Third, class Fourth, class... Rest>
  static void Succeeded(uint32_t site, First /*unused*/, Second second, Third third, Fourth fourth,
                        Rest... rest) {
    Succeeded(site, second, third, fourth, rest...);
  }

  template <class Handle>
  static void Succeeded(uint32_t site, cl_uint capacity, Handle* handles, const cl_uint* count) {
    for (cl_uint index = 0; handles != nullptr && index < Min(capacity, *count); ++index) {
      Describe(handles[index], site);
    }
  }
};

// clBuildProgram and clCompileProgram. With a callback they may return before the work is done.
struct Builds : Counted {
  using Notify = void (*)(cl_program, void*);

  static void Before(uint32_t site, cl_program program, cl_uint /*device_count*/,
                     const cl_device_id* /*devices*/, const char* options, ...) {
    NoteBuild(program, CL_BUILD_IN_PROGRESS, options == nullptr ? "" : options, site);
  }
  template <class... Rest>
  static void Succeeded(uint32_t site, cl_program program, Rest... rest) {
    if (!(IsCallback(rest) || ...)) NoteBuild(program, CL_BUILD_SUCCESS, nullptr, site);
  }
  static void Failed(uint32_t site, cl_program program, ...) {
    NoteBuild(program, CL_BUILD_ERROR, nullptr, site);
  }

 private:
  static bool IsCallback(Notify notify) { return notify != nullptr; }
  static bool IsCallback(...) { return false; }
};

struct Links : Counted {
  static void Created(uint32_t site, cl_program program, cl_context /*context*/, cl_uint /*device_count*/,
                      const cl_device_id* /*devices*/, const char* options, cl_uint /*input_count*/,
                      const cl_program* /*inputs*/, Builds::Notify notify, void* /*data*/,
                      const cl_int* error) {
    const int unless_failed = notify == nullptr ? CL_BUILD_SUCCESS : CL_BUILD_IN_PROGRESS;
    NoteBuild(program, *error == CL_SUCCESS ? unless_failed : CL_BUILD_ERROR,
              options == nullptr ? "" : options, site);
  }
};

// How a program learns that a build with a callback has ended, and the layer with it.
struct TellsBuildStatus : Counted {
  static void Succeeded(uint32_t site, cl_program program, cl_device_id /*device*/, cl_uint query,
                        size_t /*size*/, const void* answer, ...) {
    if (query != CL_PROGRAM_BUILD_STATUS || answer == nullptr) return;
    NoteBuild(program, *static_cast<const cl_build_status*>(answer), nullptr, site);
  }
};

struct FillsNewBuffer : Counted {
  static Transfer TransferOf(cl_context /*context*/, cl_mem_flags flags, size_t size, const void* host, ...) {
    return (flags & CL_MEM_COPY_HOST_PTR) == 0 ? Transfer{} : Transfer{format::Direction::kSend, size, host};
  }
};

struct FillsNewBufferWithProperties : Counted {
  static Transfer TransferOf(cl_context context, const cl_mem_properties* /*properties*/, cl_mem_flags flags,
                             size_t size, const void* host, ...) {
    return FillsNewBuffer::TransferOf(context, flags, size, host);
  }
};

template <format::Direction kDirection>
struct MovesBuffer : Counted {
  static Transfer TransferOf(cl_command_queue /*queue*/, cl_mem /*buffer*/, cl_bool blocking,
                             size_t /*offset*/, size_t size, const void* host, ...) {
    const bool in_place = kDirection == format::Direction::kSend || blocking != CL_FALSE;
    return {kDirection, size, in_place ? host : nullptr};
  }
};

template <format::Direction kDirection>
struct MovesRectangle : Counted {
  static Transfer TransferOf(cl_command_queue /*queue*/, cl_mem /*buffer*/, cl_bool /*blocking*/,
                             const size_t* /*origin*/, const size_t* /*host_origin*/, const size_t* region,
                             ...) {
    return {kDirection, region == nullptr ? 0 : region[0] * region[1] * region[2]};
  }
};

template <format::Direction kDirection>
struct MovesImage : Counted {
  static Transfer TransferOf(cl_command_queue /*queue*/, cl_mem image, cl_bool /*blocking*/,
                             const size_t* /*origin*/, const size_t* region, ...) {
    if (region == nullptr || IdOf(image) == 0) return {};
    const auto pixel = Ask<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    return {kDirection, pixel * region[0] * region[1] * region[2]};
  }
};
// NOLINTEND(cert-dcl50-cpp,modernize-avoid-variadic-functions)

}  // namespace rankscope::probe::opencl
