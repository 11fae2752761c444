// Decides, at the first call of each entry point, where it leads. This library is preloaded into every
// process of a job, shells and launchers too, so it needs only libc and leaves MPI alone until it is called.
// Threads may race here: they reach the same answers.

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "format/settings.h"
#include "probe/mpi/back_end.h"

extern "C" __attribute__((visibility("hidden"))) void* rankscope_targets[];

namespace rankscope::probe::mpi {
namespace {

constexpr const char* kProfilingNames[] = {
#define MPI_FUNCTION(name, ...) "P" #name,
#include "probe/mpi/functions.def"
#undef MPI_FUNCTION
};

Dl_info ModuleOf(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info;
}

Dl_info ThisLibrary() { return ModuleOf(static_cast<const void*>(kProfilingNames)); }

struct NthModule {
  int remaining;
  const char* path;
};

// Python and Java load MPI with RTLD_LOCAL, where RTLD_NEXT does not look.
void* FindInLoadedModules(const char* name) {
  for (int index = 0;; ++index) {
    NthModule nth{index, nullptr};
    // dlopen is called outside the walk, which holds a lock of the loader.
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* data) {
          auto& wanted = *static_cast<NthModule*>(data);
          if (wanted.remaining-- == 0) wanted.path = info->dlpi_name;
          return wanted.path == nullptr ? 0 : 1;
        },
        &nth);
    if (nth.path == nullptr) return nullptr;
    void* module = nth.path[0] == '\0' ? nullptr : dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD);
    if (module == nullptr) continue;
    void* found = dlsym(module, name);
    dlclose(module);
    if (found != nullptr && ModuleOf(found).dli_fbase != ThisLibrary().dli_fbase) return found;
  }
}

// What the program would have called without this library.
void* FindNext(const char* name) {
  void* next = dlsym(RTLD_NEXT, name);
  return next != nullptr ? next : FindInLoadedModules(name);
}

void* OpenSibling(const char* name) {
  const char* own_path = ThisLibrary().dli_fname;
  const char* slash = strrchr(own_path, '/');
  const int folder_length = slash == nullptr ? 0 : static_cast<int>(slash + 1 - own_path);
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%.*s%s", folder_length, own_path, name);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void* FindInCore(const char* name) {
  void* core = OpenSibling("librankscope-core.so");
  return core == nullptr ? nullptr : dlsym(core, name);
}

// Launchers, shells and the like are not: they are linked to neither MPI nor OpenCL.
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

void ReportFailure(const char* message) {
  void* report = FindInCore("rankscope_report_failure");
  if (report != nullptr) {
    reinterpret_cast<void (*)(const char*)>(report)(message);
  } else {
    dprintf(STDERR_FILENO, "rankscope: %s\n", message);
  }
}

const char* BackEndFor(void* library, const char* path) {
  if (library == nullptr || strstr(path, "libmpi_abi") != nullptr) return nullptr;
  if (dlsym(library, "ompi_mpi_comm_world") != nullptr) return "librankscope-openmpi.so";
  return dlsym(library, "MPIR_Dup_fn") != nullptr ? "librankscope-mpich.so" : nullptr;
}

struct BackEnd {
  void* library;
  BindFunction bind;  // Null where calls pass through unobserved.
};

BackEnd LoadBackEnd(const char* path) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  const char* name = BackEndFor(library, path);
  void* back_end = name == nullptr ? nullptr : OpenSibling(name);
  if (back_end != nullptr) return {library, reinterpret_cast<BindFunction>(dlsym(back_end, kBindSymbol))};

  char message[2 * PATH_MAX];
  if (name == nullptr) {
    (void)snprintf(
        message, sizeof message,
        "MPI calls were not observed, because %s has an unknown ABI. Build the program with Open MPI, "
        "or with MPICH or an MPI that shares its ABI.",
        path);
  } else {
    (void)snprintf(
        message, sizeof message,
        "MPI calls were not observed, because the probe for this MPI did not load (%s). Install the "
        "packaged RankScope, or build it with this MPI's headers installed.",
        dlerror());
  }
  ReportFailure(message);
  return {library, nullptr};
}

BackEnd BackEndOf(const void* mpi_function) {
  static BackEnd back_end;
  static bool loaded;
  if (!__atomic_load_n(&loaded, __ATOMIC_ACQUIRE)) {
    back_end = LoadBackEnd(ModuleOf(mpi_function).dli_fname);
    __atomic_store_n(&loaded, true, __ATOMIC_RELEASE);
  }
  return back_end;
}

void* ChooseTarget(int slot) {
  const auto function = static_cast<FunctionId>(slot / 2);
  const char* profiling_name = kProfilingNames[function];
  const char* name = slot % 2 == 1 ? profiling_name : profiling_name + 1;
  void* next = FindNext(name);
  if (next == nullptr) {
    // As the dynamic loader would have ended the program.
    dprintf(STDERR_FILENO, "symbol lookup error: undefined symbol: %s\n", name);
    _exit(127);
  }
  if (Setting("RANKSCOPE_RECORDING") == nullptr) return next;
  void* real = FindNext(profiling_name);
  // Another profiling tool keeps its place in front; its own PMPI call comes back here.
  if (real != nullptr && ModuleOf(real).dli_fbase != ModuleOf(next).dli_fbase) return next;
  const BackEnd back_end = BackEndOf(next);
  return back_end.bind == nullptr || real == nullptr ? next : back_end.bind(back_end.library, function, real);
}

}  // namespace
}  // namespace rankscope::probe::mpi

extern "C" void* rankscope_resolve(int slot) {
  void* target = rankscope::probe::mpi::ChooseTarget(slot);
  dlerror();  // A failed look-up of ours is not the program's to see.
  __atomic_store_n(&rankscope_targets[slot], target, __ATOMIC_RELEASE);
  return target;
}
