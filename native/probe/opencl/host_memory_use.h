#pragma once

// What each function means for the host memory of pending reads and writes.

#include <tuple>
#include <type_traits>

#include "probe/opencl/host_buffers.h"
#include "probe/opencl/objects.h"

namespace rankscope::probe::opencl {

// With a destructor callback, a release tells the program when the object's commands have ended.
inline bool has_destructor_callbacks;

// Made before the driver's function `kSlot` is called, and ended after it.
template <auto kSlot, class... Arguments>
class HostMemoryUse {
 public:
  explicit HostMemoryUse(const Call& call, Arguments... arguments) : call_(call), arguments_(arguments...) {
    if constexpr (kHasWaitList) {
      if (std::get<const cl_event*>(arguments_) != nullptr) NoteWaitList();
    }
    if constexpr (kReads || kWrites) buffer_ = BeginHostBuffer(call, FirstRow(), Blocks(), !kMovesBuffer);
    if (Blocks()) LookAtHostBuffers(call);
    if (MayTellUnseen()) EndHostBuffers(call);
    if constexpr (kIs<&Api::clReleaseEvent>) ForgetEventOfHostBuffer(Argument<0>());
    if constexpr (kIs<&Api::clSetMemObjectDestructorCallback>) StoreRelease(has_destructor_callbacks, true);
    // On some devices, a kernel can follow any pointer of the host's.
    if constexpr (kIs<&Api::clSetKernelArgSVMPointer, &Api::clSetKernelExecInfo>)
      NoteSharedWithDevice(nullptr, SIZE_MAX);
    if constexpr (kIs<&Api::clGetExtensionFunctionAddress, &Api::clGetExtensionFunctionAddressForPlatform>) {
      const char* name = std::get<const char*>(arguments_);
      if (name != nullptr && strncmp(name, "clGet", strlen("clGet")) != 0) StopFollowingHostBuffers(call);
    }
  }

  template <class Result>
  void End([[maybe_unused]] Result result, [[maybe_unused]] cl_int status) {
    if constexpr (kReads || kWrites) {
      if (buffer_ != nullptr)
        AcceptHostBuffer(buffer_, status, Argument<0>(), std::get<cl_event*>(arguments_));
    }
    if constexpr (kMayBlock || kIs<&Api::clFinish>) {
      if (Blocks()) EndHostBuffersOfQueue(call_, Argument<0>());
    } else if constexpr (kIs<&Api::clWaitForEvents>) {
      if (status != CL_SUCCESS) return EndHostBuffers(call_);
      EndHostBuffersUpTo(call_, Argument<1>(), Argument<0>());
    } else if constexpr (kIs<&Api::clGetEventInfo>) {
      const auto* answer = static_cast<const cl_int*>(Argument<3>());
      const bool has_status =
          status == CL_SUCCESS && Argument<1>() == CL_EVENT_COMMAND_EXECUTION_STATUS && answer != nullptr;
      if (has_status && *answer <= CL_COMPLETE) EndHostBuffersUpTo(call_, &Argument<0>(), 1);
    } else if constexpr (kIs<&Api::clGetEventProfilingInfo>) {
      if (status == CL_SUCCESS) EndHostBuffersUpTo(call_, &Argument<0>(), 1);
    } else if constexpr (std::is_same_v<Result, cl_mem>) {
      const void* host = result == nullptr
                             ? nullptr
                             : GetInfoValue<void*>(driver.clGetMemObjectInfo, result, CL_MEM_HOST_PTR);
      if (host != nullptr)
        NoteSharedWithDevice(host, GetInfoValue<size_t>(driver.clGetMemObjectInfo, result, CL_MEM_SIZE));
    }
  }

 private:
  using Api = cl_icd_dispatch;

  template <auto kAny>
  struct Slot {};
  template <auto... kChoices>
  static constexpr bool kIs = (std::is_same_v<Slot<kSlot>, Slot<kChoices>> || ...);

  static constexpr bool kReads =
      kIs<&Api::clEnqueueReadBuffer, &Api::clEnqueueReadBufferRect, &Api::clEnqueueReadImage>;
  static constexpr bool kWrites =
      kIs<&Api::clEnqueueWriteBuffer, &Api::clEnqueueWriteBufferRect, &Api::clEnqueueWriteImage>;
  static constexpr bool kMovesBuffer = kIs<&Api::clEnqueueReadBuffer, &Api::clEnqueueWriteBuffer>;
  static constexpr bool kMayBlock =
      kReads || kWrites || kIs<&Api::clEnqueueMapBuffer, &Api::clEnqueueMapImage>;
  static constexpr bool kHasWaitList =
      (std::is_same_v<Arguments, const cl_event*> || ...) && !kIs<&Api::clWaitForEvents>;

  template <size_t kPosition>
  const auto& Argument() const {
    return std::get<kPosition>(arguments_);
  }

  bool Blocks() const {
    if constexpr (kMayBlock) return Argument<2>() != CL_FALSE;
    return kIs<&Api::clFinish, &Api::clWaitForEvents>;
  }

  // After these, the program may learn of a command's end without another call, or a later command may change
  // or free the memory.
  bool MayTellUnseen() const {
    if constexpr (kIs<&Api::clSetUserEventStatus>) return Argument<1>() < 0;
    if constexpr (kIs<&Api::clReleaseMemObject>) return LoadAcquire(has_destructor_callbacks);
    return kIs<&Api::clSetEventCallback, &Api::clEnqueueNativeKernel, &Api::clEnqueueUnmapMemObject,
               &Api::clEnqueueReleaseGLObjects, &Api::clEnqueueSVMFree, &Api::clEnqueueSVMMap,
               &Api::clEnqueueSVMMemcpy, &Api::clEnqueueSVMMemFill, &Api::clReleaseCommandQueue,
               &Api::clReleaseContext, &Api::clSetCommandQueueProperty>;
  }

  Transfer FirstRow() const {
    const format::Direction direction = kReads ? format::Direction::kReceive : format::Direction::kSend;
    // The host pointer comes before the wait list and the event.
    const auto* host = static_cast<const char*>(Argument<sizeof...(Arguments) - 4>());
    if constexpr (kMovesBuffer) {
      return {direction, Argument<4>(), host};
    } else if constexpr (kIs<&Api::clEnqueueReadImage, &Api::clEnqueueWriteImage>) {
      if (Argument<4>() == nullptr || IdOf(Argument<1>()) == 0) return {};
      return {direction,
              Argument<4>()[0] *
                  GetInfoValue<size_t>(driver.clGetImageInfo, Argument<1>(), CL_IMAGE_ELEMENT_SIZE),
              host};
    } else {
      const size_t* origin = Argument<4>();
      const size_t* region = Argument<5>();
      if (origin == nullptr || region == nullptr || host == nullptr) return {};
      const size_t row = Max(Argument<8>(), region[0]);
      const size_t slice = Max(Argument<9>(), row * region[1]);
      return {direction, region[0], host + origin[2] * slice + origin[1] * row + origin[0]};
    }
  }

  const Call& call_;
  std::tuple<Arguments...> arguments_;
  HostBuffer* buffer_ = nullptr;
};

}  // namespace rankscope::probe::opencl
