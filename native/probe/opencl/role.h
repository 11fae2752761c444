#pragma once

#include "probe/opencl/call.h"
#include "probe/opencl/driver.h"
#include "probe/opencl/objects.h"

namespace rankscope::probe::opencl {

// The base role: a function that is only counted. A derived role overrides hooks by hiding them. Each hook
// takes the function's own arguments, and `...` stands for the trailing ones that it does not need.
struct Counted {
  static constexpr bool kUsesHandles = true;
  // If it is a command, whether it may change its last memory object.
  static constexpr bool kMayWrite = true;
  // It launches a kernel or reads results.
  static constexpr bool kMakesProgress = false;
  static constexpr bool kIsQuery = false;

  static Transfer TransferOf(...) { return {}; }
  static uint64_t LocalSizeOf(...) { return 0; }
  static void Before(uint32_t /*site*/, ...) {}
  template <class Target, class... Arguments>
  static auto Invoke(Call& /*call*/, Target target, Arguments... arguments) {
    return target(arguments...);
  }
  static void Succeeded(uint32_t /*site*/, ...) {}
  static void Failed(uint32_t /*site*/, ...) {}
  // For a function that returns an object, which has been recorded by then.
  static void Created(Call& /*call*/, ...) {}
  // Adds to an error's record what the host needs to explain its cause.
  static void Explain(MetadataRecord& /*error*/, ...) {}
};

// Programs call it to learn what a platform can do, and expect a refusal.
template <class Role>
struct Query : Role {
  static constexpr bool kIsQuery = true;
};

// Only the host tells these from other counted calls.
using Creates = Counted;
using Enqueues = Counted;

inline MetadataRecord& AddSize(MetadataRecord& metadata, const char* key, uint64_t size) {
  return metadata.Number(key, static_cast<int64_t>(size));
}

// Adds a range of a buffer to the list "ranges".
inline void AddRange(MetadataRecord& metadata, cl_mem buffer, size_t offset, size_t size) {
  AddSize(metadata.BeginObject(nullptr), "id", IdOf(buffer));
  AddSize(AddSize(metadata, "offset", offset), "size", size).EndObject();
}

}  // namespace rankscope::probe::opencl
