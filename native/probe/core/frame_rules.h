#pragma once

// How to get from a stack frame to its caller's, read from the code's unwind tables (.eh_frame).
//
// The system's unwinder reads those tables again at every frame of every walk, and does not tell which stack
// words it relied on. Knowing them lets a later call be recognised by a few comparisons.

#include <cstdint>

namespace rankscope::probe {

// The CFA, or canonical frame address, is the caller's stack pointer.
struct FrameRule {
  enum Cfa : uint8_t {
    kUnknown,  // No table covers the code, or it uses a rule that is not supported.
    kOutermost,
    kFromStackPointer,
    kFromFramePointer,
    kStoredNearFramePointer,  // In a function that realigns its stack.
  };

  // Where the frame keeps a register of its caller.
  struct Saved {
    enum Place : uint8_t { kUnchanged, kNearCfa, kNearStackPointer, kNearFramePointer, kLost, kUndefined };

    Place place;
    int32_t offset;
  };

  Cfa cfa;
  Saved frame_pointer;
  Saved return_address;
  int64_t cfa_offset;
};

// For the frame that a call returns to. It may take the dynamic loader's lock.
FrameRule ReadFrameRule(uintptr_t return_address);

}  // namespace rankscope::probe
