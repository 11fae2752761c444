#include "probe/mpi/aborts.h"

#include <cstdio>

#include "probe/core/crash.h"
#include "probe/loaded_module.h"

// A library that aborts on an error has the launcher kill all ranks at once, so that afterwards the rank at
// fault looks like any other. An error handler of the probe's would be visible to the program. Instead the
// probe redirects one call that the library makes on its way out.

namespace rankscope::probe::mpi {
namespace {

#ifdef OPEN_MPI
constexpr const char* kHookedFunction = "ompi_mpi_abort";
int (*hooked_function)(void*, int);

int OnLibraryAbort(void* communicator, int code) {
  NoteCrash(CrashCause::kMpiError, code);
  return hooked_function(communicator, code);
}
#else
// MPICH exports nothing on that path, but it flushes its message. If that was only a warning, the next MPI
// call outdates the crash note.
constexpr const char* kHookedFunction = "fflush";
int (*hooked_function)(FILE*);

int OnLibraryAbort(FILE* stream) {
  const bool inside_call = this_thread != nullptr && this_thread->file->header.current_counter != 0;
  if (stream == stderr && inside_call) NoteCrash(CrashCause::kMpiError, 0);
  return hooked_function(stream);
}
#endif

void InstallAbortHook() {
#ifdef MPI_ABI_VERSION
  if (!library.made_from_mpich) return;
#endif
  hooked_function = reinterpret_cast<decltype(hooked_function)>(FindObject(kHookedFunction));
  if (hooked_function == nullptr) return;
  ForEachModule([](const LoadedModule& module) {
    if (module.SegmentAt(reinterpret_cast<uintptr_t>(library.Comm_rank)) == nullptr) return;
    ModuleWriter writer(module);
    module.ForEachImport([&writer](const char* name, uintptr_t& address) {
      if (strcmp(name, kHookedFunction) == 0)
        writer.Write(address, reinterpret_cast<uintptr_t>(OnLibraryAbort));
    });
  });
}

}  // namespace

int Abort(const Intercepted& mpi, Caller caller, MPI_Comm comm, int code) {
  CallScope scope(mpi.function, caller);
  if (scope) scope.Begin();
  NoteCrash(CrashCause::kAbort, code);
  const int result = mpi.Call(comm, code);
  if (scope) scope.End(result);
  return result;
}

void WatchForAborts() {
  WatchForSignals();
  InstallAbortHook();
}

}  // namespace rankscope::probe::mpi
