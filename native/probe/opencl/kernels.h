#pragma once

#include "probe/opencl/driver.h"
#include "probe/opencl/objects.h"

namespace rankscope::probe::opencl {

struct Argument {
  static constexpr size_t kMaxBytes = 128;  // A double16.

  bool set;
  bool has_value;  // Not local memory or a null buffer.
  Kind kind;
  uint64_t object;  // The id of the object whose handle is the value, or 0.
  size_t size;
  uint8_t bytes[kMaxBytes];

  const void* handle() const;
  bool is_memory() const { return object != 0 && (kind == Kind::kBuffer || kind == Kind::kImage); }
};

// OpenCL lets only one thread at a time set a kernel's arguments, so they need no lock of their own.
struct Kernel {
  uint64_t id;
  char name[256];
  uint64_t launches;
  uint64_t checked_at;  // DestroyedArguments() when its objects were last found alive.
  cl_uint count;
  Argument* arguments;

  const Argument* begin() const { return arguments; }
  const Argument* end() const { return arguments + count; }
};

void RegisterKernel(cl_kernel handle, cl_uint argument_count);
// Null for a kernel whose creation the layer did not see.
Kernel* FindKernel(cl_kernel handle);

// An argument's value as a handle; null if it is not the size of one.
const void* HandleAt(const void* value, size_t size);
void NoteArgument(cl_kernel handle, cl_uint index, size_t size, const void* value);
void CopyArguments(cl_kernel source, cl_kernel clone);

// Reports arguments that have been destroyed since they were set: a kernel does not retain them.
void CheckArguments(Kernel& kernel, uint32_t site);
void AddArguments(MetadataRecord& metadata, const Kernel& kernel);

}  // namespace rankscope::probe::opencl
