#pragma once

#include "probe/core/call_scope.h"
#include "probe/opencl/snapshots.h"

namespace rankscope::probe::opencl {

// Bytes that a call moves between the host and a memory object.
struct Transfer {
  format::Direction direction = format::Direction::kSend;
  uint64_t size = 0;
  const void* host = nullptr;  // Null unless the bytes are contiguous and valid when the call returns.
};

// One OpenCL call of the program. Unlike in MPI, a nested call is the program's too, since drivers run its
// callbacks inside calls. A nested call is counted, but the outer one stays the current call.
class Call {
 public:
  Call(const Function& function, Caller caller);

  // False when nothing is being recorded.
  explicit operator bool() const { return site_ != nullptr; }
  uint32_t site() const { return site_->id; }
  const CallScope& scope() const { return scope_; }

  uintptr_t return_address() const { return site_->return_address; }
  // False also in a child that a callback has forked during the call.
  bool IsStillRecorded() const { return IsRecording() && thread_ == this_thread; }

  // Whether sampling keeps this call, so that it may get a record of its own.
  bool kept() const { return scope_ && scope_.kept(); }

  // Notes which variable holds `host`, for the first few memory objects that a site fills or reads.
  void TraceHost(const void* memory, const void* host, const Transfer& transfer);

  // Captures what `buffer` holds after a write, for a write whose host memory may not be filled yet.
  void CaptureOnDevice(cl_mem buffer, size_t offset, const WaitList& after_write, const Transfer& transfer);

  void Begin(uint64_t bytes);
  void End(int status);
  // Call it only after success: until the driver has checked them, the size and the pointer may be invalid.
  void Record(const Transfer& transfer);

 private:
  CallScope scope_;
  const Thread* thread_ = this_thread;
  Site* site_ = nullptr;
  bool captured_ = false;
};

}  // namespace rankscope::probe::opencl
