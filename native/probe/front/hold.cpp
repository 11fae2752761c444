// Under the debugger, holds a program before `main` until gdb has attached.

#include <dlfcn.h>
#include <unistd.h>

#include <climits>

#include "format/settings.h"
#include "probe/front/siblings.h"

namespace rankscope::probe {
namespace {

// Launchers, shells and the like are not debugged: they are linked to neither MPI nor OpenCL.
bool IsProgramToDebug() {
  if (dlsym(RTLD_NEXT, "PMPI_Init") != nullptr || dlsym(RTLD_NEXT, "clGetPlatformIDs") != nullptr)
    return true;
  const char* named = Setting("RANKSCOPE_DEBUG_PROGRAM");
  char own[PATH_MAX] = {};
  return named != nullptr && readlink("/proc/self/exe", own, sizeof own - 1) > 0 && strcmp(named, own) == 0;
}

__attribute__((constructor)) void HoldForDebugger() {
  if (Setting("RANKSCOPE_DEBUGGER") == nullptr) return;
  void* await = IsProgramToDebug() ? FindInCore("rankscope_await_debugger") : nullptr;
  dlerror();
  if (await != nullptr) reinterpret_cast<void (*)()>(await)();
}

}  // namespace
}  // namespace rankscope::probe
