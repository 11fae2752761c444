// Decides, at the first call of each entry point, where it leads. This library is preloaded into every
// process of a job, shells and launchers too, so it needs only libc and loads the rest once MPI is called.
// Threads may race here: they reach the same answers.

#include <dlfcn.h>

#include <cerrno>

#include "probe/front/entry_sets.h"
#include "probe/front/opencl_loaders.h"
#include "probe/front/siblings.h"
#include "probe/mpi/back_end.h"

namespace rankscope::probe::mpi {
namespace {

// A process has one rank, so its record can follow only one MPI: the first that it calls.
bool ClaimRecord(const RedirectedLibrary& library) {
  static const RedirectedLibrary* observed;
  const RedirectedLibrary* first = nullptr;
  return __atomic_compare_exchange_n(&observed, &first, &library, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE) ||
         first == &library;
}

// Null for an unknown ABI. Only a library's own word shows the standard one, since those of MPI 5 export the
// same names under any ABI. They may be asked before MPI_Init, and under another ABI answer -1.
const char* BackEndFileOf(const RedirectedLibrary& library) {
  void* handle = dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return library.back_end;
  int major = -1;
  int minor = -1;
  if (void* ask = RealFunction(dlsym(handle, "PMPI_Abi_get_version")))
    reinterpret_cast<int (*)(int*, int*)>(ask)(&major, &minor);
  // Drafts of the ABI had other constants, and lacked this function.
  const bool is_standard = major == 1 && dlsym(handle, "PMPI_Request_fromint") != nullptr;
  dlclose(handle);
  return is_standard ? "librankscope-standard.so" : major < 0 ? library.back_end : nullptr;
}

// Null where calls pass through unobserved.
const BackEnd* LoadBackEnd(const RedirectedLibrary& library) {
  const char* back_end_file = BackEndFileOf(library);
  if (back_end_file == nullptr) {
    ReportFailure(
        "MPI calls were not observed, because %s has an unknown ABI. Build the program with an MPI "
        "that has Open MPI's ABI, MPICH's, or version 1 of the standard one.",
        library.path);
    return nullptr;
  }
  if (!ClaimRecord(library)) {
    ReportFailure(
        "Calls to %s were not observed, because the process had already used an MPI. Give each MPI a "
        "process of its own.",
        library.path);
    return nullptr;
  }
  void* file = OpenSibling(back_end_file);
  const auto* back_end = static_cast<const BackEnd*>(file == nullptr ? nullptr : dlsym(file, kBackEndSymbol));
  if (back_end == nullptr) {
    ReportFailure(
        "MPI calls were not observed, because the probe for this MPI did not load (%s). Install the "
        "packaged RankScope, or build it with this MPI's headers installed.",
        dlerror());
    return nullptr;
  }
  if (library.incomplete) {
    ReportFailure(
        "Some calls to %s may not have been observed, because the probe could not redirect them all. See "
        "whether a security policy forbids mprotect on libraries.",
        library.path);
  }
  void* handle = dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  back_end->attach(handle, RealFunction);
  // The handle is good for as long as the program keeps the library loaded.
  dlclose(handle);
  return back_end;
}

const BackEnd* BackEndOf(int set) {
  static const BackEnd* back_ends[RANKSCOPE_SETS];
  RedirectedLibrary& library = libraries[set];
  if (!__atomic_load_n(&library.called, __ATOMIC_ACQUIRE)) {
    back_ends[set] = LoadBackEnd(library);
    dlerror();  // The program must not see the probe's failed look-ups.
    __atomic_store_n(&library.called, true, __ATOMIC_RELEASE);
  }
  return back_ends[set];
}

void* Resolve(int entry) {
  const int index = entry % RANKSCOPE_SET_SIZE;
  const RedirectedFunction& function = libraries[entry / RANKSCOPE_SET_SIZE].functions[index];
  const BackEnd* back_end = BackEndOf(entry / RANKSCOPE_SET_SIZE);
  void* target = reinterpret_cast<void*>(function.real);
  if (back_end != nullptr && index < kFunctionCount) {
    target = back_end->bind(static_cast<FunctionId>(index), target);
  } else if (back_end != nullptr && !back_end->note_unknown_call(function.name)) {
    return target;  // The library's own call; the program's first is still to come.
  }
  __atomic_store_n(&rankscope_targets[entry], target, __ATOMIC_RELEASE);
  return target;
}

}  // namespace
}  // namespace rankscope::probe::mpi

extern "C" void* rankscope_resolve(int entry) {
  const int saved_errno = errno;
  const bool is_mpi = entry < RANKSCOPE_SETS * RANKSCOPE_SET_SIZE;
  void* target = is_mpi ? rankscope::probe::mpi::Resolve(entry) : rankscope::probe::opencl::Resolve(entry);
  errno = saved_errno;
  return target;
}
