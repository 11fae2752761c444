#include "probe/opencl/kernels.h"

#include "probe/core/map.h"

namespace rankscope::probe::opencl {
namespace {

RANKSCOPE_RESET_AT_FORK Mutex mutex;
// An entry lasts until the driver reuses its handle for another kernel.
RANKSCOPE_RESET_AT_FORK Map<Kernel*> kernels;

}  // namespace

const void* Argument::handle() const { return HandleAt(bytes, size); }

void RegisterKernel(cl_kernel handle, cl_uint argument_count) {
  const InfoList<char> name(driver.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  const uint64_t id = IdOf(handle);
  const Lock lock(mutex);
  Kernel** entry = kernels.Insert(reinterpret_cast<uintptr_t>(handle));
  if (entry == nullptr || (*entry == nullptr && (*entry = Allocate<Kernel>()) == nullptr)) return;
  Kernel& kernel = **entry;
  free(kernel.arguments);
  kernel = {};
  kernel.id = id;
  kernel.arguments = Allocate<Argument>(argument_count);
  kernel.count = kernel.arguments == nullptr ? 0 : argument_count;
  if (name.size() > 0) memcpy(kernel.name, name.begin(), Min(name.size(), sizeof kernel.name - 1));
}

Kernel* FindKernel(cl_kernel handle) {
  const Lock lock(mutex);
  Kernel** entry = handle == nullptr ? nullptr : kernels.Find(reinterpret_cast<uintptr_t>(handle));
  return entry == nullptr ? nullptr : *entry;
}

const void* HandleAt(const void* value, size_t size) {
  const void* handle = nullptr;
  if (value != nullptr && size == sizeof handle) memcpy(static_cast<void*>(&handle), value, size);
  return handle;
}

void NoteArgument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  Kernel* kernel = FindKernel(handle);
  if (kernel == nullptr || index >= kernel->count) return;
  const void* object = HandleAt(value, size);
  const ObjectInfo known = object == nullptr ? ObjectInfo{} : Inspect(object);
  Argument& argument = kernel->arguments[index];
  argument.set = true;
  argument.has_value = value != nullptr;
  argument.kind = known.kind;
  argument.object = known.id;
  argument.size = size;
  if (value != nullptr) memcpy(argument.bytes, value, Min(size, Argument::kMaxBytes));
}

void CopyArguments(cl_kernel source, cl_kernel clone) {
  const Kernel* from = FindKernel(source);
  Kernel* to = FindKernel(clone);
  if (from == nullptr || to == nullptr) return;
  memcpy(to->arguments, from->arguments, Min(from->count, to->count) * sizeof(Argument));
}

void CheckArguments(Kernel& kernel, uint32_t site) {
  const uint64_t destroyed = DestroyedArguments();
  if (kernel.checked_at == destroyed) return;
  kernel.checked_at = destroyed;
  for (const Argument& argument : kernel) {
    if (argument.object != 0 && argument.kind != Kind::kSvm && IdOf(argument.handle()) != argument.object) {
      NoteStaleUse(argument.object, argument.kind, false, site);
    }
  }
}

void AddArguments(MetadataRecord& metadata, const Kernel& kernel) {
  metadata.BeginList("arguments");
  for (const Argument& argument : kernel) {
    metadata.BeginObject(nullptr);
    if (argument.set) metadata.Number("size", static_cast<int64_t>(argument.size));
    if (argument.object != 0) {
      metadata.Number("id", static_cast<int64_t>(argument.object));
    } else if (argument.has_value) {
      constexpr const char* kDigits = "0123456789abcdef";
      const size_t size = Min(argument.size, Argument::kMaxBytes);
      char hex[2 * Argument::kMaxBytes];
      for (size_t index = 0; index < size; ++index) {
        hex[2 * index] = kDigits[argument.bytes[index] >> 4];
        hex[2 * index + 1] = kDigits[argument.bytes[index] & 15];
      }
      metadata.Text("bytes", hex, 2 * size);
    }
    metadata.EndObject();
  }
  metadata.EndList();
}

}  // namespace rankscope::probe::opencl
