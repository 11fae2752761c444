#include <dlfcn.h>

#include "probe/core/code.h"
#include "probe/opencl/entry_point.h"
#include "probe/opencl/oclgrind.h"

namespace rankscope::probe::opencl {
namespace {

// From cl_layer.h, which older packages of the headers lack.
constexpr cl_uint kLayerApiVersionQuery = 0x4240;
constexpr cl_uint kLayerNameQuery = 0x4241;
constexpr cl_uint kLayerApiVersion = 100;
constexpr char kLayerName[] = "RankScope";

constexpr cl_uint kEntries = sizeof(cl_icd_dispatch) / sizeof(void*);

cl_icd_dispatch layers[kMaxLoaders];
int loaders;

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

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the loader looks it up by name.
extern "C" RANKSCOPE_EXPORT cl_int clGetLayerInfo(cl_uint query, size_t capacity, void* value,
                                                  size_t* size_ret) {
  if (query == kLayerNameQuery) return ReplyToQuery(kLayerName, sizeof kLayerName, capacity, value, size_ret);
  if (query != kLayerApiVersionQuery) return CL_INVALID_VALUE;
  return ReplyToQuery(&kLayerApiVersion, sizeof kLayerApiVersion, capacity, value, size_ret);
}

// NOLINTNEXTLINE(readability-identifier-naming): likewise.
extern "C" RANKSCOPE_EXPORT cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target,
                                               cl_uint* entries_ret, const cl_icd_dispatch** layer_ret) {
  if (target == nullptr || entries_ret == nullptr || layer_ret == nullptr) return CL_INVALID_VALUE;
  const int loader = __atomic_fetch_add(&loaders, 1, __ATOMIC_ACQ_REL);
  if (loader >= kMaxLoaders) {
    rankscope_report_failure(
        "The process has loaded more than two OpenCL loaders, and only calls through the first two are "
        "observed. Make its libraries use the same libOpenCL.so.1.");
    return CL_INVALID_OPERATION;
  }
  if (loader == 0) pthread_atfork(nullptr, nullptr, ResetVariablesAtFork);
  KeepLoaded(*target);
  memcpy(&targets[loader], target, Min(entries, kEntries) * sizeof(void*));
  HideProfiling(loader);
  SetUpOclgrind(loader);
  InstallWrappers(loader);
  *entries_ret = Min(entries, kEntries);
  *layer_ret = &layers[loader];
  return CL_SUCCESS;
}

}  // namespace rankscope::probe::opencl
