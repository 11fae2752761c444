#pragma once

#include "probe/core/thread.h"

namespace rankscope::probe {

// An intercepted function. Its address is its identity, so it must be static.
struct Function {
  enum Trait : uint8_t {
    kPlain,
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

RANKSCOPE_EXPORT bool IsOpenClSite(uint32_t id);

// `native` is the call's cached path, where that needs Python's frames.
__attribute__((cold)) RANKSCOPE_EXPORT Site* FindSiteByUnwinding(Thread& thread, const Function& function,
                                                                 Caller caller, const CallPath* native);

// These two give the id of a site that only names a place, and has no calls; 0 if there is no room for it.
// The first is for the calling thread's stack beyond the probe's frames, and `walk` is of that stack.
uint32_t DeclarePlace(const Function& function, const StackWalk& walk, PythonPaths& python);
uint32_t DeclarePlace(const Function& function, uintptr_t return_address);

// Null for a call that is not the program's.
RANKSCOPE_INLINE Site* FindSite(Thread& thread, const Function& function, Caller caller) {
  const CallPath* native = thread.paths.Find(&function, caller);
  const CallPath* path =
      native != nullptr && native->needs_python ? thread.python_paths.Find(native) : native;
  return path != nullptr ? path->site : FindSiteByUnwinding(thread, function, caller, native);
}

}  // namespace rankscope::probe
