#pragma once

#include "probe/opencl/builds.h"
#include "probe/opencl/describe.h"
#include "probe/opencl/host_writes.h"
#include "probe/opencl/kernels.h"
#include "probe/opencl/profiling.h"
#include "probe/opencl/role.h"

// The roles of the functions that make, change and release objects.

namespace rankscope::probe::opencl {

template <Kind kKind>
struct Retains : Counted {
  static void Succeeded(uint32_t site, const void* handle) { NoteRetained(kKind, handle, site); }
};

template <Kind kKind>
struct Releases : Counted {
  static constexpr bool kUsesHandles = false;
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

struct MakesQueue : Counted {
  static cl_command_queue Invoke(Call& /*call*/, cl_api_clCreateCommandQueue target, cl_context context,
                                 cl_device_id device, cl_command_queue_properties flags, cl_int* error) {
    return CreateProfiledQueue(target, context, device, flags, error);
  }
};

struct MakesQueueWithProperties : Counted {
  static cl_command_queue Invoke(Call& /*call*/, cl_api_clCreateCommandQueueWithProperties target,
                                 cl_context context, cl_device_id device,
                                 const cl_queue_properties* properties, cl_int* error) {
    return CreateProfiledQueue(target, context, device, properties, error);
  }
};

struct TakesSource : Counted {
  static void Created(Call& /*call*/, cl_program program, ...) { NoteSource(program); }
};

// clBuildProgram and clCompileProgram. With a callback they may return before the work is done.
struct Builds : Counted {
  using Notify = void (*)(cl_program, void*);

  static void Before(uint32_t site, cl_program program, cl_uint /*device_count*/,
                     const cl_device_id* /*devices*/, const char* options, ...) {
    NoteBuildBegan(program, options, site);
  }
  template <class... Rest>
  static void Succeeded(uint32_t site, cl_program program, Rest... rest) {
    if (!(IsCallback(rest) || ...)) NoteBuildEnded(program, CL_BUILD_SUCCESS, site);
  }
  static void Failed(uint32_t site, cl_program program, ...) {
    NoteBuildEnded(program, CL_BUILD_ERROR, site);
  }

 private:
  static bool IsCallback(Notify notify) { return notify != nullptr; }
  static bool IsCallback(...) { return false; }
};

struct Links : Counted {
  static void Created(Call& call, cl_program program, cl_context /*context*/, cl_uint /*device_count*/,
                      const cl_device_id* /*devices*/, const char* options, cl_uint /*input_count*/,
                      const cl_program* /*inputs*/, Builds::Notify notify, void* /*data*/,
                      const cl_int* error) {
    NoteBuildBegan(program, options, call.site());
    if (*error != CL_SUCCESS) NoteBuildEnded(program, CL_BUILD_ERROR, call.site());
    if (notify == nullptr) NoteBuildEnded(program, CL_BUILD_SUCCESS, call.site());
  }
};

// The layer learns that a build with a callback has ended when the program queries its status.
struct TellsBuildStatus : Counted {
  static void Succeeded(uint32_t site, cl_program program, cl_device_id /*device*/, cl_uint query,
                        size_t /*size*/, const void* answer, ...) {
    if (query != CL_PROGRAM_BUILD_STATUS || answer == nullptr) return;
    const auto status = *static_cast<const cl_build_status*>(answer);
    if (status != CL_BUILD_IN_PROGRESS) NoteBuildEnded(program, status, site);
  }
};

struct FindsKernel : Counted {
  static void Explain(MetadataRecord& error, cl_program program, const char* name, ...) {
    AddSize(error, "id", IdOf(program));
    if (name != nullptr) error.Text("name", name);
  }
};

struct ClonesKernel : Counted {
  static void Created(Call& /*call*/, cl_kernel clone, cl_kernel source, ...) {
    CopyArguments(source, clone);
  }
};

struct SetsArgument : Counted {
  static void Before(uint32_t site, cl_kernel /*kernel*/, cl_uint /*index*/, size_t size, const void* value) {
    const void* handle = HandleAt(value, size);
    if (handle != nullptr) CheckNotDestroyed(&handle, 1, site);
  }
  static void Succeeded(uint32_t /*site*/, cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    NoteArgument(kernel, index, size, value);
  }
  static void Explain(MetadataRecord& error, cl_kernel kernel, cl_uint index, size_t size, ...) {
    AddSize(AddSize(error, "id", IdOf(kernel)), "size", size).Number("index", index);
  }
};

struct SetsSvmArgument : Counted {
  static void Succeeded(uint32_t /*site*/, cl_kernel kernel, cl_uint index, const void* address) {
    NoteArgument(kernel, index, sizeof address, static_cast<const void*>(&address));
  }
};

struct FillsNewBuffer : Counted {
  static Transfer TransferOf(cl_context /*context*/, cl_mem_flags flags, size_t size, const void* host, ...) {
    return (flags & CL_MEM_COPY_HOST_PTR) == 0 ? Transfer{} : Transfer{format::Direction::kSend, size, host};
  }
  static void Created(Call& call, cl_mem buffer, cl_context /*context*/, cl_mem_flags /*flags*/, size_t size,
                      const void* host, ...) {
    call.TraceHost(buffer, host, {format::Direction::kSend, size});
  }
  static void Explain(MetadataRecord& error, cl_context /*context*/, cl_mem_flags flags, size_t size,
                      const void* host, ...) {
    AddSize(AddSize(error, "flags", flags), "size", size).Flag("host", host != nullptr);
  }
};

struct FillsNewBufferWithProperties : Counted {
  using Properties = const cl_mem_properties*;

  template <class... Rest>
  static Transfer TransferOf(cl_context context, Properties /*properties*/, Rest... rest) {
    return FillsNewBuffer::TransferOf(context, rest...);
  }
  template <class... Rest>
  static void Created(Call& call, cl_mem buffer, cl_context context, Properties /*properties*/,
                      Rest... rest) {
    FillsNewBuffer::Created(call, buffer, context, rest...);
  }
  template <class... Rest>
  static void Explain(MetadataRecord& error, cl_context context, Properties /*properties*/, Rest... rest) {
    FillsNewBuffer::Explain(error, context, rest...);
  }
};

struct DividesBuffer : Counted {
  static void Explain(MetadataRecord& error, cl_mem buffer, cl_mem_flags /*flags*/, cl_uint type,
                      const void* place, ...) {
    const auto* region = static_cast<const cl_buffer_region*>(place);
    if (type != CL_BUFFER_CREATE_TYPE_REGION || region == nullptr) return;
    AddRange(error.BeginList("ranges"), buffer, region->origin, region->size);
    error.EndList();
  }
};

struct AllocatesSvm : Counted {
  static void Created(Call& call, const void* address, cl_context context, cl_svm_mem_flags flags,
                      size_t size, ...) {
    DescribeSvm(address, context, flags, size, call.site());
    // Any kernel may write to it, until it is freed.
    NoteHostWrite(nullptr, address, address, size);
  }
};

struct FreesSvm : Counted {
  static void Before(uint32_t site, cl_context /*context*/, const void* address) {
    NoteReleased(Kind::kSvm, address, site);
    ForgetHostWrites(address, HostWritesNoted());
  }
};

// With a callback, it is the callback that frees them.
struct FreesSvmLater : Counted {
  template <class Callback>
  static void Before(uint32_t site, cl_command_queue /*queue*/, cl_uint count, void* const* addresses,
                     Callback callback, ...) {
    for (cl_uint index = 0; callback == nullptr && addresses != nullptr && index < count; ++index) {
      NoteReleased(Kind::kSvm, addresses[index], site);
    }
  }
};

struct CallsBack : Counted {
  static void Before(uint32_t /*site*/, cl_event event, ...) { NoteCallbackOn(event); }
};

struct FindsExtension : Counted {
  static void Succeeded(uint32_t site, cl_platform_id /*platform*/, const char* name) {
    Succeeded(site, name);
  }
  static void Succeeded(uint32_t /*site*/, const char* name) {
    if (strncmp(name, "clGet", strlen("clGet")) != 0) NoteUnseenCreators();
  }
};

}  // namespace rankscope::probe::opencl
