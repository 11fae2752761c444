#pragma once

// What the preloaded library, the layer and the addon share about OpenCL's loaders.

#include "probe/loaded_module.h"

namespace rankscope::probe::opencl {

// Each name of functions.def, ended by a zero.
inline constexpr char kFunctionNames[] =
#define RANKSCOPE_OPENCL_FUNCTION(name, ...) #name "\0"
#include "probe/opencl/functions.def"
#undef RANKSCOPE_OPENCL_FUNCTION
    ;

enum class FunctionId : uint8_t {
#define RANKSCOPE_OPENCL_FUNCTION(name, ...) name,
#include "probe/opencl/functions.def"
#undef RANKSCOPE_OPENCL_FUNCTION
  kCount
};
constexpr int kFunctionCount = static_cast<int>(FunctionId::kCount);

// In the order of functions.def. Null for what a loader lacks.
struct Functions {
  void* at[kFunctionCount];
};

// Gives the wrappers of a loader's own functions, the same each time. False if there is no room for them.
using WrapLoader = bool(const Functions& own, Functions& wrappers);
constexpr const char* kWrapLoaderSymbol = "rankscope_wrap_loader";

// A loader looks for drivers. That tells it from a driver that goes by its name, and from a tracing tool that
// does so and passes each call on to the real one, where it would be recorded again.
inline bool IsLoader(const LoadedModule& module) {
  // A loader has some 100 KiB. A driver may have a thousand times that, which would take long to search.
  constexpr size_t kMaxBytes = size_t{4} << 20;
  const auto has = [&](const char* text) { return module.HasText(text, kMaxBytes); };
  return strstr(module.path(), "/libOpenCL") != nullptr && module.Find("clGetPlatformIDs") != nullptr &&
         (has("OpenCL/vendors") || has("OCL_ICD_VENDORS"));
}

// Whether a loader's symbols lead out of it, to the preloaded library.
inline bool IsRedirected(const LoadedModule& module) {
  const Symbol* symbol = module.Find("clGetPlatformIDs");
  return symbol != nullptr && module.SegmentAt(module.AddressOf(*symbol)) == nullptr;
}

}  // namespace rankscope::probe::opencl
