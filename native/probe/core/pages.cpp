#include "probe/core/pages.h"

#include <cerrno>
#include <cstdio>

#include "probe/core/cuda.h"
#include "probe/loaded_module.h"

namespace rankscope::probe {

uint64_t page_protections;

namespace {

// Without a limit on the stack, its bounds take in whatever is mapped below it later.
constexpr uintptr_t kMaxStackBytes = uintptr_t{1} << 30;

// 0 until FindLastingMemory has run.
uintptr_t heap_start;
alignas(LoadedModule) char program[sizeof(LoadedModule)];

uintptr_t ReadHeapStart() {
  constexpr int kFieldsAfterName = 45;
  FILE* file = fopen("/proc/self/stat", "re");
  if (file == nullptr) return 0;
  char line[1024] = {};
  const char* field = fread(line, 1, sizeof line - 1, file) > 0 ? strrchr(line, ')') : nullptr;
  (void)fclose(file);
  for (int index = 0; index < kFieldsAfterName && field != nullptr; ++index) field = strchr(field + 1, ' ');
  return field == nullptr ? 0 : strtoull(field, nullptr, 10);
}

bool IsStaticData(uintptr_t first, uintptr_t last) {
  const auto& module = *reinterpret_cast<const LoadedModule*>(program);
  const Segment* segment = module.SegmentAt(first);
  return segment != nullptr && segment == module.SegmentAt(last);
}

enum class Presence : uint8_t { kUnmapped, kMapped, kInHostMemory };

Presence PresenceOf(uintptr_t address) {
  const int saved_errno = errno;
  unsigned char resident = 0;
  const bool mapped = mincore(reinterpret_cast<void*>(address & -arch::PageSize()), 1, &resident) == 0;
  errno = saved_errno;
  if (!mapped) return Presence::kUnmapped;
  return (resident & 1) != 0 ? Presence::kInHostMemory : Presence::kMapped;
}

}  // namespace

// The kernel reads the signal set before it rejects the invalid operation, so this changes nothing and tells
// an unreadable address by its error.
bool IsPageReadable(uintptr_t page_start) {
  const int saved_errno = errno;
  syscall(SYS_rt_sigprocmask, -1, page_start, nullptr, sizeof(uint64_t));
  const bool readable = page_start != 0 && errno != EFAULT;
  errno = saved_errno;
  return readable;
}

bool IsDeviceMemory(uintptr_t address) {
  return IsCudaMemory(address) ||
         (PresenceOf(address) != Presence::kUnmapped && !IsPageReadable(address / kPageSize * kPageSize));
}

// The driver does not know the bytes between its allocations, though they lie in managed pages too.
bool MayMigrate(uintptr_t address) {
  return HasLoadedCuda() && (PresenceOf(address) != Presence::kInHostMemory || IsCudaMemory(address));
}

void FindLastingMemory() {
  bool first = true;
  ForEachModule([&first](const LoadedModule& module) {
    if (first) new (program) LoadedModule(module);
    first = false;
  });
  StoreRelease(heap_start, ReadHeapStart());
}

void ForgetReadablePages() { __atomic_add_fetch(&page_protections, 1, __ATOMIC_RELEASE); }

void ReadablePages::Attach() {
  memset(static_cast<void*>(this), 0, sizeof *this);
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  stack_high_ = reinterpret_cast<uintptr_t>(low) + size;
  stack_low_ = stack_high_ - Min<uintptr_t>(size, kMaxStackBytes);
}

Readability ReadablePages::ReadabilityOf(uintptr_t start, size_t size) const {
  const uint64_t protections = LoadAcquire(page_protections);
  const uintptr_t heap = LoadAcquire(heap_start);
  const uintptr_t last = start + size - 1;
  if (heap == 0) return {protections, UINTPTR_MAX};
  if (start >= heap && last < reinterpret_cast<uintptr_t>(__curbrk)) return {protections, last + 1};
  // The pages above a live frame are the stack's for as long as the thread lives.
  const bool on_stack = IsOnOwnStack(start) && IsOnOwnStack(last);
  return {protections, on_stack || IsStaticData(start, last) ? 0 : UINTPTR_MAX};
}

bool ReadablePages::Probe(uintptr_t start, size_t size) {
  if (size == 0) return true;
  if (start + size < start) return false;
  bool is_on_host = false;
  for (uintptr_t page = start / kPageSize; page <= (start + size - 1) / kPageSize; ++page) {
    if (IsKnown(page)) continue;
    const uintptr_t first = Max(start, page * kPageSize);
    const Readability readability = ReadabilityOf(first, 1);
    if (!readability.lasts() && !is_on_host && IsCudaMemory(first)) return false;
    is_on_host = true;
    if (!IsPageReadable(page * kPageSize)) return false;
    pages_[page % kRemembered] = {page + 1, call_, readability};
  }
  return true;
}

}  // namespace rankscope::probe
