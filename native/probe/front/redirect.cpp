// Leads the functions of each MPI library through the entry points, as soon as the library is loaded.
//
// The probe defines no MPI function itself, so the loader binds every name as it would without the probe: a
// function exists where it would, and a call reaches the library that it would. Only then are the bound
// addresses exchanged, in each module that holds one and in the library's symbol table, which is where
// dlsym, lazy binding and later modules get theirs.

#include "probe/front/redirect.h"

#include <cerrno>
#include <initializer_list>

#include "format/settings.h"
#include "mpi_exports.h"
#include "probe/front/libc_events.h"
#include "probe/front/opencl_loaders.h"
#include "probe/front/release_imports.h"
#include "probe/loaded_module.h"
#include "probe/mpi/back_end.h"

#pragma GCC visibility push(hidden)
extern "C" {
extern const char rankscope_entry_points_0[], rankscope_entry_points_1[], rankscope_entry_points_2[],
    rankscope_entry_points_3[];
void rankscope_first_call();
void* rankscope_targets[(RANKSCOPE_SETS + RANKSCOPE_OPENCL_SETS) * RANKSCOPE_SET_SIZE];
}
#pragma GCC visibility pop

namespace rankscope::probe::mpi {

RedirectedLibrary libraries[RANKSCOPE_SETS];

namespace {

constexpr const char* kSets[RANKSCOPE_SETS] = {rankscope_entry_points_0, rankscope_entry_points_1,
                                               rankscope_entry_points_2, rankscope_entry_points_3};
constexpr int kNoEntry = -1;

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

uintptr_t AddressOfEntry(int set, int index) {
  return reinterpret_cast<uintptr_t>(kSets[set]) + static_cast<uintptr_t>(index) * RANKSCOPE_ENTRY_BYTES;
}

// The number of the entry point at an address.
int EntryAt(uintptr_t address) {
  for (int set = 0; set < RANKSCOPE_SETS; ++set) {
    const uintptr_t index = (address - AddressOfEntry(set, 0)) / RANKSCOPE_ENTRY_BYTES;
    if (index < RANKSCOPE_SET_SIZE) return set * RANKSCOPE_SET_SIZE + static_cast<int>(index);
  }
  return kNoEntry;
}

const RedirectedFunction& FunctionOf(int entry) {
  return libraries[entry / RANKSCOPE_SET_SIZE].functions[entry % RANKSCOPE_SET_SIZE];
}

const Symbol* FindInit(const LoadedModule& module) {
  const auto exports = [&module](const char* name) { return module.Find(name) != nullptr; };
  return module.path()[0] != '\0' && IsMpiLibrary(exports) ? module.Find("PMPI_Init") : nullptr;
}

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
  RedirectedLibrary& library = libraries[set];
  ModuleWriter writer(module);
  const auto redirect = [&](int index, Symbol* plain, Symbol* profiling) {
    if (plain == nullptr) return;
    if (profiling == nullptr) profiling = plain;
    library.functions[index] = {module.NameOf(*plain), module.AddressOf(*profiling),
                                module.AddressOf(*plain)};
    rankscope_targets[set * RANKSCOPE_SET_SIZE + index] = reinterpret_cast<void*>(rankscope_first_call);
    for (Symbol* symbol : {plain, profiling}) {
      if (!writer.Write(symbol->st_value, AddressOfEntry(set, index) - module.bias()))
        library.incomplete = true;
    }
  };
  int index = 0;
  // Fortran bindings call the PMPI_ names.
  for (const char* name = kWrapped; *name != '\0'; name = NextName(name))
    redirect(index++, module.Find(name + 1), module.Find(name));
  module.ForEachFunction([&](Symbol& symbol) {
    const char* name = module.NameOf(symbol);
    if (EntryAt(module.AddressOf(symbol)) != kNoEntry || !IsUnknownFunction(name)) return;
    char profiling[128];
    (void)snprintf(profiling, sizeof profiling, "P%s", name);
    if (index < RANKSCOPE_SET_SIZE) {
      redirect(index++, &symbol, module.Find(profiling));
    } else {
      library.incomplete = true;
    }
  });
}

// An import that is bound to anything else, or not yet at all, stays as it is.
void RedirectImports(const LoadedModule& mpi, RedirectedLibrary& library) {
  ForEachModule([&](const LoadedModule& module) {
    ModuleWriter writer(module);
    module.ForEachImport([&](const char* name, uintptr_t& address) {
      const Symbol* symbol = mpi.SegmentAt(address) == nullptr ? nullptr : mpi.Find(name);
      const int entry = symbol == nullptr ? kNoEntry : EntryAt(mpi.AddressOf(*symbol));
      if (entry == kNoEntry || (address != FunctionOf(entry).real && address != FunctionOf(entry).alias))
        return;
      if (!writer.Write(address, mpi.AddressOf(*symbol))) library.incomplete = true;
    });
  });
}

// A set is free again once its library has been unloaded.
int FindFreeSet() {
  bool taken[RANKSCOPE_SETS] = {};
  ForEachModule([&](const LoadedModule& module) {
    const Symbol* init = FindInit(module);
    const int entry = init == nullptr ? kNoEntry : EntryAt(module.AddressOf(*init));
    if (entry != kNoEntry) taken[entry / RANKSCOPE_SET_SIZE] = true;
  });
  for (int set = 0; set < RANKSCOPE_SETS; ++set) {
    if (!taken[set] && !libraries[set].called) return set;
  }
  return kNoEntry;
}

void RedirectIfNewMpi(const LoadedModule& module) {
  const Symbol* init = FindInit(module);
  if (init == nullptr || EntryAt(module.AddressOf(*init)) != kNoEntry) return;
  const int set = Setting("RANKSCOPE_RECORDING") == nullptr ? kNoEntry : FindFreeSet();
  if (set == kNoEntry) return;
  RedirectedLibrary& library = libraries[set];
  library.path = module.path();
  library.back_end = BackEndFor(module);
  library.incomplete = false;
  RedirectSymbols(module, set);
  RedirectImports(module, library);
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

void* RealFunction(void* address) {
  const int entry = EntryAt(reinterpret_cast<uintptr_t>(address));
  return entry == kNoEntry ? address : reinterpret_cast<void*>(FunctionOf(entry).real);
}

}  // namespace rankscope::probe::mpi

// The start-up code of every shared library calls this hook for profilers, if anything defines it. That is
// after the loader has relocated all that it loads together, and before their constructors can call MPI.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) void __gmon_start__() { rankscope::probe::mpi::NoteLoad(); }
