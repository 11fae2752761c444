#include "probe/core/cuda.h"

#include <dlfcn.h>

#include <cerrno>
#include <climits>
#include <cstdio>

#include "probe/core/pages.h"
#include "probe/loaded_module.h"

namespace rankscope::probe {
namespace {

// cuPointerGetAttributes, which returns 0 for success, also for an address that it does not know.
using GetAttributes = int (*)(unsigned count, const int* attributes, void** values, uintptr_t address);
constexpr const char* kGetAttributes = "cuPointerGetAttributes";
constexpr int kMemoryType = 2;
constexpr int kIsManaged = 8;
constexpr unsigned kDeviceMemory = 2;

GetAttributes get_attributes;
uint64_t loads = 1;
uint64_t loads_seen;

constexpr const char* kGpuDrivers[] = {"libcuda.so", "libhsa-runtime", "libze_loader"};

// The handle keeps the driver loaded, and dlopen waits until another thread has initialised it.
void* OpenLoadedDriver() {
  char path[PATH_MAX] = {};
  ForEachModule([&path](const LoadedModule& module) {
    if (strstr(module.path(), "libcuda.so") != nullptr && module.Find(kGetAttributes) != nullptr)
      (void)snprintf(path, sizeof path, "%s", module.path());
  });
  return path[0] == '\0' ? nullptr : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

void NoteLibraryLoad() {
  __atomic_add_fetch(&loads, 1, __ATOMIC_RELEASE);
  // Fast paths may rest on there being no driver.
  ForgetReadablePages();
}

bool HasLoadedGpuDriver() {
  static bool found;
  static uint64_t loads_searched;
  const uint64_t count = LoadAcquire(loads);
  if (count != LoadAcquire(loads_searched)) {
    ForEachModule([](const LoadedModule& module) {
      for (const char* name : kGpuDrivers) {
        if (strstr(module.path(), name) != nullptr) StoreRelease(found, true);
      }
    });
    StoreRelease(loads_searched, count);
  }
  return LoadAcquire(found);
}

// Threads may look at once, and then store the same values.
bool HasLoadedCuda() {
  const uint64_t count = LoadAcquire(loads);
  if (count != LoadAcquire(loads_seen) && LoadAcquire(get_attributes) == nullptr) {
    const int saved_errno = errno;
    if (void* driver = OpenLoadedDriver())
      StoreRelease(get_attributes, reinterpret_cast<GetAttributes>(dlsym(driver, kGetAttributes)));
    StoreRelease(loads_seen, count);
    errno = saved_errno;
  }
  return LoadAcquire(get_attributes) != nullptr;
}

bool IsCudaMemory(uintptr_t address) {
  constexpr int kAttributes[] = {kMemoryType, kIsManaged};
  unsigned type = 0;
  unsigned managed = 0;
  void* values[] = {&type, &managed};
  return HasLoadedCuda() && LoadAcquire(get_attributes)(2, kAttributes, values, address) == 0 &&
         (type == kDeviceMemory || managed != 0);
}

}  // namespace rankscope::probe
