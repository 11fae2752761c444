#include "probe/front/opencl_loaders.h"

#include <dlfcn.h>

#include "probe/front/entry_sets.h"
#include "probe/front/siblings.h"
#include "probe/opencl/loaders.h"

namespace rankscope::probe::opencl {
namespace {

constexpr LibraryKind kLoader = {RANKSCOPE_SETS, RANKSCOPE_OPENCL_SETS, "clGetPlatformIDs"};
constexpr int kGetPlatformIds = static_cast<int>(FunctionId::clGetPlatformIDs);

// Each loader's own functions, as the layer takes them.
Functions& OwnFunctionsOf(int set) {
  static Functions own[kLoader.set_count];
  return own[set - kLoader.first_set];
}

void RedirectSymbols(const LoadedModule& module, int set) {
  ModuleWriter writer(module);
  const char* name = kFunctionNames;
  for (int index = 0; index < kFunctionCount; ++index, name += strlen(name) + 1) {
    RedirectSymbol(writer, set, index, module.Find(name));
    OwnFunctionsOf(set).at[index] = reinterpret_cast<void*>(libraries[set].functions[index].real);
  }
}

// A process that looks for a platform and finds none does not use OpenCL, and gets no record for it. The
// loader is asked only when the program is about to do so, since that makes it load its drivers.
bool IsVainSearch(const Functions& own, int index) {
  if (index != kGetPlatformIds) return false;
  uint32_t count = 0;
  const auto list = reinterpret_cast<int32_t (*)(uint32_t, void*, uint32_t*)>(own.at[index]);
  return list(0, nullptr, &count) != 0 || count == 0;
}

// False where calls pass through unobserved.
bool Wrap(const RedirectedLibrary& loader, const Functions& own, Functions& wrappers) {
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
  return wrap != nullptr && reinterpret_cast<WrapLoader*>(wrap)(own, wrappers);
}

}  // namespace

void RedirectIfNewLoader(const LoadedModule& module) {
  const int set = IsLoader(module) ? TakeSet(module, kLoader) : kNoSet;
  if (set == kNoSet) return;
  RedirectSymbols(module, set);
  RedirectImports(module, set);
}

// Threads may race here: they reach the same answers.
void* Resolve(int entry) {
  const int set = entry / RANKSCOPE_SET_SIZE;
  RedirectedLibrary& loader = libraries[set];
  const Functions& own = OwnFunctionsOf(set);
  const int called = entry % RANKSCOPE_SET_SIZE;
  if (IsVainSearch(own, called)) return own.at[called];
  __atomic_store_n(&loader.called, true, __ATOMIC_RELEASE);
  Functions wrappers{};
  const Functions& targets = Wrap(loader, own, wrappers) ? wrappers : own;
  dlerror();  // The program must not see the probe's failed look-ups.
  for (int index = 0; index < kFunctionCount; ++index)
    __atomic_store_n(&rankscope_targets[set * RANKSCOPE_SET_SIZE + index], targets.at[index],
                     __ATOMIC_RELEASE);
  return targets.at[called];
}

}  // namespace rankscope::probe::opencl
