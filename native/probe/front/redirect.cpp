// Notices each library that is loaded, and leads the functions of an MPI through the entry points.

#include <cerrno>
#include <cstdio>

#include "mpi_exports.h"
#include "probe/front/entry_sets.h"
#include "probe/front/libc_events.h"
#include "probe/front/opencl_loaders.h"
#include "probe/front/release_imports.h"
#include "probe/loaded_module.h"
#include "probe/mpi/back_end.h"

namespace rankscope::probe::mpi {
namespace {

constexpr LibraryKind kMpi = {0, RANKSCOPE_SETS, "PMPI_Init"};

// Each list is one string, since a table of pointers would be relocated in every process of the job.
constexpr char kWrapped[] =
#define MPI_FUNCTION(name, ...) "P" #name "\0"
#include "probe/mpi/functions.def"
#undef MPI_FUNCTION
    ;

constexpr char kLocal[] = ""
#define MPI_FUNCTION(name, ...)
#undef MPI_LOCAL_FUNCTION
#define MPI_LOCAL_FUNCTION(name) #name "\0"
#include "probe/mpi/functions.def"
#undef MPI_LOCAL_FUNCTION
#undef MPI_FUNCTION
    ;

static_assert(kFunctionCount < RANKSCOPE_SET_SIZE - 256, "leave room for unknown functions");

const char* NextName(const char* name) { return name + strlen(name) + 1; }

const char* BackEndFor(const LoadedModule& module) {
  if (module.Find(kHasOpenMpiAbi) != nullptr) return "librankscope-openmpi.so";
  return module.Find(kHasMpichAbi) != nullptr ? "librankscope-mpich.so" : nullptr;
}

// Names in capitals are Fortran's, or those of predefined callbacks.
bool IsUnknownFunction(const char* name) {
  const size_t prefix = strncmp(name, "MPI_", 4) == 0 ? 4 : strncmp(name, "MPIX_", 5) == 0 ? 5 : 0;
  if (prefix == 0 || strpbrk(name + prefix, "abcdefghijklmnopqrstuvwxyz") == nullptr) return false;
  for (const char* local = kLocal; *local != '\0'; local = NextName(local)) {
    if (strcmp(local, name) == 0) return false;
  }
  return true;
}

void RedirectSymbols(const LoadedModule& module, int set) {
  ModuleWriter writer(module);
  int index = 0;
  // Fortran bindings call the PMPI_ names.
  for (const char* name = kWrapped; *name != '\0'; name = NextName(name))
    RedirectSymbol(writer, set, index++, module.Find(name + 1), module.Find(name));
  module.ForEachFunction([&](Symbol& symbol) {
    const char* name = module.NameOf(symbol);
    if (IsEntryPoint(module.AddressOf(symbol)) || !IsUnknownFunction(name)) return;
    char profiling[128];
    (void)snprintf(profiling, sizeof profiling, "P%s", name);
    if (index < RANKSCOPE_SET_SIZE) {
      RedirectSymbol(writer, set, index++, &symbol, module.Find(profiling));
    } else {
      libraries[set].incomplete = true;
    }
  });
}

void RedirectIfNewMpi(const LoadedModule& module) {
  const auto exports = [&module](const char* name) { return module.Find(name) != nullptr; };
  const int set = module.path()[0] != '\0' && IsMpiLibrary(exports) ? TakeSet(module, kMpi) : kNoSet;
  if (set == kNoSet) return;
  libraries[set].back_end = BackEndFor(module);
  RedirectSymbols(module, set);
  RedirectImports(module, set);
}

// Runs inside dl_iterate_phdr, whose lock keeps other threads out.
int RedirectNewLibraries(dl_phdr_info* first, size_t /*size*/, void* /*data*/) {
  static uint64_t loads_seen;
  static uint64_t unloads_seen;
  if (first->dlpi_adds != loads_seen) {
    if (first->dlpi_subs != unloads_seen) TellOfReplacedLibrary();
    unloads_seen = first->dlpi_subs;
    loads_seen = first->dlpi_adds;
    ForEachModule(RedirectIfNewMpi);
    ForEachModule(opencl::RedirectIfNewLoader);
    RedirectReleaseImports(*first, libraries[0].path != nullptr);
  }
  return 1;
}

// The constructor is for a program built with -pg, which has a __gmon_start__ of its own.
__attribute__((constructor)) void NoteLoad() {
  // A library that does not need libc may be initialised before it.
  if (environ == nullptr) return;
  const int saved_errno = errno;
  dl_iterate_phdr(RedirectNewLibraries, nullptr);
  TellOfLoadedLibrary();
  errno = saved_errno;
}

}  // namespace
}  // namespace rankscope::probe::mpi

// The start-up code of every shared library calls this hook for profilers, if anything defines it. That is
// after the loader has relocated all that it loads together, and before their constructors can call MPI.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) void __gmon_start__() { rankscope::probe::mpi::NoteLoad(); }
