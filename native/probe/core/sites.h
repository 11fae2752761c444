#pragma once

#include "probe/core/thread.h"

namespace rankscope::probe {

// An intercepted function. Its address is its identity, so it must be static.
struct Function {
  enum Trait : uint8_t {
    kPlain,
    // Unwinds at every call, about 3 µs, so that the user's line is found behind C++ wrappers too.
    kKeyedByStack,
    // Fortran bindings also call it for their own ends, and those calls are not the program's.
    kUsedByBindings,
    // Likewise, and it makes, commits or frees a datatype.
    kDatatypeCall,
    // It starts MPI.
    kInitializes,
  };
  const char* name;
  Trait trait;
  bool is_opencl = false;
};

struct Caller {
  uintptr_t address;  // The return address.
  uintptr_t stack;    // The stack pointer once the call has returned.
};

// Use it in the function that the program calls, not in one that this calls.
#define RANKSCOPE_CALLER                                                                \
  (::rankscope::probe::Caller{reinterpret_cast<uintptr_t>(__builtin_return_address(0)), \
                              reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())})

constexpr uint32_t kVariableFrame = UINT32_MAX;

inline uint64_t ReturnAddressKey(uintptr_t address, const Function& function) {
  return address * kGoldenRatio + reinterpret_cast<uintptr_t>(&function);
}

__attribute__((cold)) RANKSCOPE_EXPORT Site* FindSiteByUnwinding(Thread& thread, const Function& function,
                                                                 Caller& caller);

// Finds the site of a call and moves `caller` out to it, past the frames of a Fortran or C++ binding or the
// OpenCL loader. Their sizes are learned by unwinding once. Null for a call that is not the program's.
RANKSCOPE_INLINE Site* FindSite(Thread& thread, const Function& function, Caller& caller) {
  for (Caller frame = caller;;) {
    const ReturnAddressInfo* info = thread.return_addresses.Find(ReturnAddressKey(frame.address, function));
    if (info == nullptr || info->binding_frame_size == kVariableFrame) break;
    if (info->binding_frame_size == 0) {
      caller = frame;
      return info->site;
    }
    frame.stack += info->binding_frame_size;
    frame.address = reinterpret_cast<const uintptr_t*>(frame.stack)[-1];
  }
  return FindSiteByUnwinding(thread, function, caller);
}

}  // namespace rankscope::probe
