#include "probe/front/opencl_loaders.h"

#include <dlfcn.h>

#include "format/settings.h"
#include "probe/front/redirect.h"
#include "probe/front/siblings.h"
#include "probe/opencl/loaders.h"

#pragma GCC visibility push(hidden)
extern "C" {
extern const char rankscope_entry_points_4[], rankscope_entry_points_5[], rankscope_entry_points_6[],
    rankscope_entry_points_7[];
void rankscope_first_call();
}
#pragma GCC visibility pop

namespace rankscope::probe::opencl {
namespace {

static_assert(RANKSCOPE_SETS == 4, "the loaders' sets follow MPI's");
constexpr const char* kSets[RANKSCOPE_OPENCL_SETS] = {rankscope_entry_points_4, rankscope_entry_points_5,
                                                      rankscope_entry_points_6, rankscope_entry_points_7};
constexpr int kNoSet = -1;
constexpr int kGetPlatformIds = static_cast<int>(FunctionId::clGetPlatformIDs);

struct RedirectedLoader {
  const char* path;
  bool called;      // Its set of entry points is then never given to another loader.
  bool incomplete;  // Some calls may go past the entry points.
  Functions own;
};

RedirectedLoader loaders[RANKSCOPE_OPENCL_SETS];

void** TargetsOf(int set) {
  return rankscope_targets + static_cast<size_t>(RANKSCOPE_SETS + set) * RANKSCOPE_SET_SIZE;
}

uintptr_t AddressOfEntry(int set, int index) {
  return reinterpret_cast<uintptr_t>(kSets[set]) + static_cast<uintptr_t>(index) * RANKSCOPE_ENTRY_BYTES;
}

// The set to which a module's functions lead.
int SetOf(const LoadedModule& module) {
  const Symbol* symbol = module.Find("clGetPlatformIDs");
  for (int set = 0; symbol != nullptr && set < RANKSCOPE_OPENCL_SETS; ++set) {
    const uintptr_t address = module.AddressOf(*symbol);
    if (address >= AddressOfEntry(set, 0) && address < AddressOfEntry(set, kFunctionCount)) return set;
  }
  return kNoSet;
}

// A set is free again once its loader has been unloaded, as when a program only looks for OpenCL.
int FindFreeSet() {
  bool taken[RANKSCOPE_OPENCL_SETS] = {};
  ForEachModule([&](const LoadedModule& module) {
    if (const int set = SetOf(module); set != kNoSet) taken[set] = true;
  });
  for (int set = 0; set < RANKSCOPE_OPENCL_SETS; ++set) {
    if (!taken[set] && !loaders[set].called) return set;
  }
  return kNoSet;
}

void RedirectSymbols(const LoadedModule& module, int set) {
  RedirectedLoader& loader = loaders[set];
  ModuleWriter writer(module);
  const char* name = kFunctionNames;
  for (int index = 0; index < kFunctionCount; ++index, name += strlen(name) + 1) {
    Symbol* symbol = module.Find(name);
    if (symbol == nullptr) continue;
    loader.own.at[index] = reinterpret_cast<void*>(module.AddressOf(*symbol));
    TargetsOf(set)[index] = reinterpret_cast<void*>(rankscope_first_call);
    if (!writer.Write(symbol->st_value, AddressOfEntry(set, index) - module.bias())) loader.incomplete = true;
  }
}

// An import that is bound to another loader, or not yet at all, stays as it is.
void RedirectImports(const LoadedModule& library, int set) {
  RedirectedLoader& loader = loaders[set];
  ForEachModule([&](const LoadedModule& module) {
    ModuleWriter writer(module);
    module.ForEachImport([&](const char* name, uintptr_t& address) {
      const Symbol* symbol = library.SegmentAt(address) == nullptr ? nullptr : library.Find(name);
      if (symbol == nullptr) return;
      const uintptr_t entry = library.AddressOf(*symbol);
      const uintptr_t index = (entry - AddressOfEntry(set, 0)) / RANKSCOPE_ENTRY_BYTES;
      if (index >= kFunctionCount || address != reinterpret_cast<uintptr_t>(loader.own.at[index])) return;
      if (!writer.Write(address, entry)) loader.incomplete = true;
    });
  });
}

// A process that looks for a platform and finds none does not use OpenCL, and gets no record for it. The
// loader is asked only when the program is about to do so, since that makes it load its drivers.
bool IsVainSearch(const RedirectedLoader& loader, int index) {
  if (index != kGetPlatformIds) return false;
  uint32_t count = 0;
  const auto list = reinterpret_cast<int32_t (*)(uint32_t, void*, uint32_t*)>(loader.own.at[index]);
  return list(0, nullptr, &count) != 0 || count == 0;
}

// False where calls pass through unobserved.
bool Wrap(const RedirectedLoader& loader, Functions& wrappers) {
  // Some calls without the others would give false findings, such as a leak for each missed release.
  if (loader.incomplete) {
    ReportFailure(
        "Calls to %s were not observed, because the probe could not redirect them all. See whether a "
        "security policy forbids mprotect on libraries.",
        loader.path);
    return false;
  }
  void* layer = OpenSibling("librankscope-opencl.so");
  void* wrap = layer == nullptr ? nullptr : dlsym(layer, kWrapLoaderSymbol);
  if (wrap == nullptr) {
    ReportFailure("OpenCL calls were not observed, because the layer did not load (%s). Reinstall RankScope.",
                  dlerror());
  }
  return wrap != nullptr && reinterpret_cast<WrapLoader*>(wrap)(loader.own, wrappers);
}

}  // namespace

void RedirectIfNewLoader(const LoadedModule& module) {
  if (!IsLoader(module) || IsRedirected(module)) return;
  const int set = Setting("RANKSCOPE_RECORDING") == nullptr ? kNoSet : FindFreeSet();
  if (set == kNoSet) return;
  loaders[set] = {module.path(), false, false, {}};
  RedirectSymbols(module, set);
  RedirectImports(module, set);
}

// Threads may race here: they reach the same answers.
void* Resolve(int entry) {
  const int set = entry / RANKSCOPE_SET_SIZE - RANKSCOPE_SETS;
  RedirectedLoader& loader = loaders[set];
  const int called = entry % RANKSCOPE_SET_SIZE;
  if (IsVainSearch(loader, called)) return loader.own.at[called];
  __atomic_store_n(&loader.called, true, __ATOMIC_RELEASE);
  Functions wrappers{};
  const Functions& targets = Wrap(loader, wrappers) ? wrappers : loader.own;
  dlerror();  // The program must not see the probe's failed look-ups.
  for (int index = 0; index < kFunctionCount; ++index)
    __atomic_store_n(&TargetsOf(set)[index], targets.at[index], __ATOMIC_RELEASE);
  return targets.at[called];
}

}  // namespace rankscope::probe::opencl
