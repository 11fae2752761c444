#include <dlfcn.h>

#include "probe/core/code.h"
#include "probe/opencl/entry_point.h"
#include "probe/opencl/held_events.h"
#include "probe/opencl/loaders.h"
#include "probe/opencl/oclgrind.h"

namespace rankscope::probe::opencl {
namespace {

// From cl_layer.h, which older packages of the headers lack.
constexpr cl_uint kLayerApiVersionQuery = 0x4240;
constexpr cl_uint kLayerNameQuery = 0x4241;
constexpr cl_uint kLayerApiVersion = 100;
constexpr char kLayerName[] = "RankScope";

constexpr cl_uint kEntries = sizeof(cl_icd_dispatch) / sizeof(void*);

RANKSCOPE_RESET_AT_FORK Mutex mutex;
cl_icd_dispatch layers[kMaxLoaders];
const Functions* origins[kMaxLoaders];  // Of redirected loaders, which several threads may add at once.
int loaders;

size_t OffsetOf(int index) {
  static constexpr uint16_t kOffsets[] = {
#define RANKSCOPE_OPENCL_FUNCTION(name, role) offsetof(cl_icd_dispatch, name),
#include "probe/opencl/functions.def"
#undef RANKSCOPE_OPENCL_FUNCTION
  };
  return kOffsets[index];
}

// A function of a dispatch table, by its number in functions.def.
void* FunctionIn(const cl_icd_dispatch& table, int index) {
  void* function = nullptr;
  memcpy(static_cast<void*>(&function), reinterpret_cast<const char*>(&table) + OffsetOf(index),
         sizeof function);
  return function;
}

void SetFunction(cl_icd_dispatch& table, int index, void* function) {
  memcpy(reinterpret_cast<char*>(&table) + OffsetOf(index), static_cast<void*>(&function), sizeof function);
}

void InstallWrappers(int loader) {
  using format::Direction;
#define RANKSCOPE_OPENCL_FUNCTION(name, role) \
  EntryPoint<&cl_icd_dispatch::name, role>::Install(loader, layers[loader], #name);
#include "probe/opencl/functions.def"
#undef RANKSCOPE_OPENCL_FUNCTION
}

// Pins the loader in memory, since the layer still calls it after the program's dlclose.
void KeepLoaded(const cl_icd_dispatch& target) {
  const char* path = ModuleAt(reinterpret_cast<uintptr_t>(target.clGetPlatformIDs)).path;
  if (path != nullptr) dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

bool IsInRedirectedLoader(uintptr_t address) {
  bool is_redirected = false;
  ForModuleAt(address, [&](const dl_phdr_info& info) { is_redirected = IsRedirected(LoadedModule(info)); });
  return is_redirected;
}

// An old loader lacks newer functions, with which the layer may have to ask about another loader's objects.
void CompleteDriver(const cl_icd_dispatch& target) {
  for (int index = 0; index < kFunctionCount; ++index) {
    if (FunctionIn(driver, index) == nullptr) SetFunction(targets[0], index, FunctionIn(target, index));
  }
}

// The wrappers that pass calls on to `target`. Null if there is no room for another loader.
const cl_icd_dispatch* AddLoader(const cl_icd_dispatch& target, const Functions* origin = nullptr) {
  KeepLoaded(target);
  const Lock lock(mutex);
  for (int loader = 0; origin != nullptr && loader < loaders; ++loader) {
    if (origins[loader] == origin) return &layers[loader];
  }
  if (loaders == kMaxLoaders) {
    rankscope_report_failure(
        "The process has loaded more than three OpenCL loaders, and only calls through the first three are "
        "observed. Make its libraries use the same libOpenCL.so.1.");
    return nullptr;
  }
  const int loader = loaders++;
  if (loader == 0) pthread_atfork(nullptr, nullptr, ResetVariablesAtFork);
  origins[loader] = origin;
  targets[loader] = target;
  CompleteDriver(target);
  HideProfiling(loader);
  HideHeldEvents(loader);
  SetUpOclgrind(loader);
  InstallWrappers(loader);
  return &layers[loader];
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the loader looks it up by name.
extern "C" RANKSCOPE_EXPORT cl_int clGetLayerInfo(cl_uint query, size_t capacity, void* value,
                                                  size_t* size_ret) {
  if (query == kLayerNameQuery) return ReplyToQuery(kLayerName, sizeof kLayerName, capacity, value, size_ret);
  if (query != kLayerApiVersionQuery) return CL_INVALID_VALUE;
  return ReplyToQuery(&kLayerApiVersion, sizeof kLayerApiVersion, capacity, value, size_ret);
}

// For a loader that the preloaded library has not reached, as when a job clears LD_PRELOAD.
// NOLINTNEXTLINE(readability-identifier-naming): likewise.
extern "C" RANKSCOPE_EXPORT cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target,
                                               cl_uint* entries_ret, const cl_icd_dispatch** layer_ret) {
  if (target == nullptr || entries_ret == nullptr || layer_ret == nullptr) return CL_INVALID_VALUE;
  // Its calls come here already, and would be recorded twice.
  if (IsInRedirectedLoader(reinterpret_cast<uintptr_t>(__builtin_return_address(0))))
    return CL_INVALID_OPERATION;
  cl_icd_dispatch known{};
  memcpy(&known, target, Min(entries, kEntries) * sizeof(void*));
  const cl_icd_dispatch* layer = AddLoader(known);
  if (layer == nullptr) return CL_INVALID_OPERATION;
  *entries_ret = Min(entries, kEntries);
  *layer_ret = layer;
  return CL_SUCCESS;
}

// NOLINTNEXTLINE(readability-identifier-naming): the preloaded library looks it up by name.
extern "C" RANKSCOPE_EXPORT bool rankscope_wrap_loader(const Functions& own, Functions& wrappers) {
  cl_icd_dispatch target{};
  for (int index = 0; index < kFunctionCount; ++index) SetFunction(target, index, own.at[index]);
  LoadOclgrind(target);
  const cl_icd_dispatch* layer = AddLoader(target, &own);
  if (layer == nullptr) return false;
  for (int index = 0; index < kFunctionCount; ++index) wrappers.at[index] = FunctionIn(*layer, index);
  return true;
}
static_assert(std::is_same_v<decltype(rankscope_wrap_loader), WrapLoader>);

}  // namespace rankscope::probe::opencl
