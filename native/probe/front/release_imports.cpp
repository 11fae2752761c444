// Some memory is given up without a call to this library's `free`. In a process that has loaded MPI or
// OpenCL, the modules' imports of those other functions are exchanged. Defining them here would change the
// job:
//
// - UCX and Open MPI overwrite the `munmap` and `mremap` that dlsym finds, and must find libc's.
// - An allocator such as jemalloc has its own `operator delete`, and comes before this library if preloaded.
// - NumPy keeps small blocks for its next arrays, and only tells the interpreter of their end.

#include "probe/front/release_imports.h"

#include "probe/front/allocator.h"
#include "probe/loaded_module.h"

namespace rankscope::probe {
namespace {

enum Index : uint8_t {
  kFree,
  kRealloc,
  kDelete,
  kDeleteSized,
  kDeleteArray,
  kDeleteArraySized,
  kUnmap,
  kRemap,
  kUntrack,
  kCount
};

constexpr char kNames[kCount][24] = {
    "free", "realloc", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm", "munmap", "mremap", "PyTraceMalloc_Untrack"};

void* real[kCount];

template <class Result, class... Arguments>
Result PassOn(Index index, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(real[index])(arguments...);
}

// Each of the allocator's functions takes a block and at most a size.
template <Index kIndex>
void* ReleaseBlock(void* block, size_t size) {
  TellOfReplacementsBlock(block, kIndex == kRealloc ? Release::kReallocated : Release::kFreed);
  return PassOn<void*>(kIndex, block, size);
}

size_t InPages(size_t size) { return (size + arch::PageSize() - 1) / arch::PageSize() * arch::PageSize(); }

int Unmap(uintptr_t start, size_t size) {
  if (start % arch::PageSize() == 0) TellOfUnmapping(start, InPages(size));
  return PassOn<int>(kUnmap, start, size);
}

void* Remap(uintptr_t start, size_t old_size, size_t size, int flags, void* target) {
  const bool grows = InPages(size) > InPages(old_size);
  const bool may_move = (flags & MREMAP_FIXED) != 0 || ((flags & MREMAP_MAYMOVE) != 0 && grows);
  const size_t kept = may_move ? 0 : InPages(Min(size, old_size));
  if (start % arch::PageSize() == 0) TellOfUnmapping(start + kept, InPages(old_size) - kept);
  return PassOn<void*>(kRemap, start, old_size, size, flags, target);
}

int Untrack(unsigned domain, uintptr_t start) {
  TellOfCachedBlock(start);
  return PassOn<int>(kUntrack, domain, start);
}

uintptr_t StandInFor(int index) {
  const auto address = [](auto function) { return reinterpret_cast<uintptr_t>(function); };
  const uintptr_t stand_ins[kCount] = {address(&ReleaseBlock<kFree>),
                                       address(&ReleaseBlock<kRealloc>),
                                       address(&ReleaseBlock<kDelete>),
                                       address(&ReleaseBlock<kDeleteSized>),
                                       address(&ReleaseBlock<kDeleteArray>),
                                       address(&ReleaseBlock<kDeleteArraySized>),
                                       address(&Unmap),
                                       address(&Remap),
                                       address(&Untrack)};
  return stand_ins[index];
}

// An import that is not bound yet leads into its own module. Only for a module that was loaded with the
// program is it certain what it will be bound to.
void Redirect(const LoadedModule& module, int first, int end, bool came_with_program) {
  ModuleWriter writer(module);
  const auto redirect = [&](const char* name, uintptr_t& address) {
    for (int index = first; index < end; ++index) {
      const auto target = reinterpret_cast<uintptr_t>(real[index]);
      if (target == 0 || (address != target && !came_with_program)) continue;
      if (name[0] != kNames[index][0] || strcmp(name, kNames[index]) != 0 || module.Find(name) != nullptr)
        continue;
      if (address == target || module.SegmentAt(address) != nullptr) writer.Write(address, StandInFor(index));
    }
  };
  // Programs store the address of `free` and compare it, so only their calls of it are led elsewhere.
  module.ForEachImport(redirect, first != kUntrack);
}

void FindRealFunctions() {
  const link_map* replacement = ReplacementAllocator();
  for (int index = 0; index < kUntrack; ++index) {
    const Definition first = FindDefinition(_r_debug.r_map, kNames[index]);
    if (index >= kUnmap || first.module == replacement) real[index] = first.address;
  }
}

}  // namespace

void RedirectReleaseImports(const dl_phdr_info& first, bool has_mpi) {
  static uint64_t first_loads;
  static uint64_t loads_done;
  if (first_loads == 0) first_loads = first.dlpi_adds;
  uint64_t modules = 0;
  bool is_wanted = has_mpi || loads_done != 0;
  ForEachModule([&](const LoadedModule& module) {
    ++modules;
    is_wanted = is_wanted || strstr(module.path(), "/libOpenCL") != nullptr;
  });
  if (!is_wanted) return;
  if (loads_done == 0) {
    StartWatchingAllocator();
    FindRealFunctions();
  }
  // New modules come last.
  const uint64_t done = modules - Min<uint64_t>(modules, first.dlpi_adds - loads_done);
  const uint64_t with_program = loads_done == 0 ? first_loads : 0;
  loads_done = first.dlpi_adds;
  uint64_t position = 0;
  ForEachModule([&](const LoadedModule& module) {
    if (++position <= done || strstr(module.path(), "/librankscope") != nullptr) return;
    Redirect(module, kFree, kUntrack, position <= with_program);
    if (strstr(module.path(), "/_multiarray_umath.") == nullptr) return;
    if (real[kUntrack] == nullptr) real[kUntrack] = FindDefinition(_r_debug.r_map, kNames[kUntrack]).address;
    Redirect(module, kUntrack, kCount, false);
  });
}

}  // namespace rankscope::probe
