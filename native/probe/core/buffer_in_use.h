#pragma once

// A buffer that MPI or OpenCL may still use. It is a fault if the program frees, reallocates or unmaps its
// first byte, or if the stack frame that holds it returns.

#include "probe/core/buffer_faults.h"

namespace rankscope::probe {

// All zeros while it is not in use. It must not move while it is.
class RANKSCOPE_EXPORT BufferInUse {
 public:
  // `site` is that of the call that named the buffer.
  void Begin(uint32_t site, BufferRole role, uintptr_t address);

  // Notes the frame that holds the buffer, if any does. It walks the stack, so it is for kept calls, and
  // must come before the library is called.
  void FindFrame(Thread& thread);

  // Call it during a later call, which is `seen_at`.
  RANKSCOPE_INLINE void CheckFrame(Thread& thread, uint32_t seen_at) {
    if (frame_ != nullptr) CompareFrame(thread, seen_at);
  }

  RANKSCOPE_INLINE void End() {
    if (address_ != 0) Finish();
  }

  // False also once its memory has been reported as gone, and then it must not be read.
  bool is_live() const { return LoadAcquire(link_) != nullptr; }
  // The tick at which its memory was given up, or 0.
  uint64_t released_at() const { return released_at_; }
  uintptr_t address() const { return address_; }
  uint32_t site() const { return site_; }
  BufferRole role() const { return role_; }

  // For the preloaded library.
  static void NoteRelease(uintptr_t start, size_t size, Release how);

 private:
  struct Frame;

  void CompareFrame(Thread& thread, uint32_t seen_at);
  void Finish();
  void Unlink();

  uintptr_t address_;
  BufferInUse* next_;
  BufferInUse** link_;  // What points to it in the index.
  Frame* frame_;
  uint64_t released_at_;
  uint32_t site_;
  BufferRole role_;
};

// From now on the probe may not see a buffer's use end, so none is reported any more.
RANKSCOPE_EXPORT void StopCheckingBuffersInUse(bool of_opencl);

// Asks the preloaded library for the memory that the program gives up. Call it once.
void ListenToMemory();

// Null until then, or if that library is absent.
extern FindHeapBlockFunction find_heap_block;

}  // namespace rankscope::probe
