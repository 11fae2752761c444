// Interposes the functions that allocate and free memory, and passes each call on unchanged to the
// definition that the program would have reached. They take no lock, allocate nothing and leave errno alone.

#include "probe/front/allocator.h"

#include <sys/auxv.h>

#include <cerrno>
#include <initializer_list>

#include "probe/front/heap_blocks.h"
#include "probe/front/libc_events.h"
#include "probe/loaded_module.h"

namespace rankscope::probe {
namespace {

// clang-format off
#define RANKSCOPE_MEMORY_FUNCTIONS(F) \
  F(malloc) F(calloc) F(realloc) F(memalign) F(aligned_alloc) F(posix_memalign) F(malloc_usable_size) \
  F(free)
// clang-format on

struct {
#define RANKSCOPE_DECLARE(name) void* name;
  RANKSCOPE_MEMORY_FUNCTIONS(RANKSCOPE_DECLARE)
#undef RANKSCOPE_DECLARE
} next;

bool is_watching;
bool reads_chunks;  // The next allocator is glibc's.
size_t (*replacements_size_of)(void*);
const MemoryListener* listener;
HeapBlocks heap_blocks;

const link_map* OwnModule() {
  const link_map* module = _r_debug.r_map;
  while (module->l_ld != _DYNAMIC) module = module->l_next;
  return module;
}

// Not with dlsym, which allocates, and passes over the versions that glibc's checking allocator defines.
__attribute__((cold, noinline)) void* FindNextFunctions(void* const& wanted) {
  const link_map* from = OwnModule()->l_next;
#define RANKSCOPE_FIND(name) StoreRelease(next.name, FindDefinition(from, #name).address);
  RANKSCOPE_MEMORY_FUNCTIONS(RANKSCOPE_FIND)
#undef RANKSCOPE_FIND
  return wanted;
}

template <class Result, class... Arguments>
__attribute__((cold, noinline)) Result PassOnFirst(void* const& function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(FindNextFunctions(function))(arguments...);
}

template <class Result, class... Arguments>
RANKSCOPE_INLINE Result PassOn(void* const& function, Arguments... arguments) {
  void* found = LoadAcquire(function);
  if (found == nullptr) return PassOnFirst<Result>(function, arguments...);
  return reinterpret_cast<Result (*)(Arguments...)>(found)(arguments...);
}

// Apart from its callers, so that they need no frame when they only pass a call on.
template <class... Arguments>
__attribute__((noinline)) void* AllocateAndKeep(void* const& function, size_t size, Arguments... arguments) {
  return heap_blocks.Add(PassOn<void*>(function, arguments...), size);
}

template <class... Arguments>
RANKSCOPE_INLINE void* AllocateBlock(void* const& function, size_t size, Arguments... arguments) {
  return heap_blocks.Keeps(size) ? AllocateAndKeep(function, size, arguments...)
                                 : PassOn<void*>(function, arguments...);
}

RANKSCOPE_INLINE bool MayBeInUse(uintptr_t start, size_t size) {
  const MemoryListener* events = LoadAcquire(listener);
  return events != nullptr && size > 0 && events->index->MayHold(start, size);
}

RANKSCOPE_INLINE void Tell(uintptr_t start, size_t size, Release how) {
  if (MayBeInUse(start, size)) listener->releasing(start, size, how);
}

RANKSCOPE_INLINE void NoteRelease(void* block, Release how) {
  if (!LoadAcquire(reads_chunks)) return TellOfReplacementsBlock(block, how);
  const auto start = reinterpret_cast<uintptr_t>(block);
  const size_t chunk_size = ChunkSizeAt(start);
  // What is no block has any word before it, and glibc is about to say so.
  if ((start | chunk_size) % 16 != 0 || (chunk_size - 1) >> HeapBlocks::kLargestShift != 0) return;
  heap_blocks.Remove(start, chunk_size);
  // A block reaches one word into the next chunk, unless its own is mapped by itself.
  Tell(start, chunk_size - (IsChunkMapped(start) ? 2 : 1) * sizeof(size_t), how);
}

__attribute__((noinline)) void NoteAndFree(void* block) {
  NoteRelease(block, Release::kFreed);
  PassOn<void>(next.free, block);
}

// Valgrind and glibc's own checking hooks lay blocks out differently.
bool HasGlibcChunks() {
  const link_map* from = OwnModule()->l_next;
  const link_map* libc = FindDefinition(from, "gnu_get_libc_version").module;
  for (const char* name :
       {"malloc", "calloc", "realloc", "memalign", "aligned_alloc", "posix_memalign", "free"}) {
    if (FindDefinition(from, name).module != libc) return false;
  }
  constexpr size_t kAsked = 100;
  void* block = PassOn<void*>(next.malloc, kAsked);
  const bool fits =
      block != nullptr && PassOn<size_t>(next.malloc_usable_size, block) > kAsked &&
      IsBlockIntact({reinterpret_cast<uintptr_t>(block), reinterpret_cast<uintptr_t>(block) + kAsked});
  PassOn<void>(next.free, block);
  return fits;
}

// The first definition but for this library's.
Definition DefinitionForProgram(const char* name) {
  const Definition first = FindDefinition(_r_debug.r_map, name);
  return first.module == OwnModule() ? FindDefinition(first.module->l_next, name) : first;
}

HeapBlock FindHeapBlock(uintptr_t address) { return heap_blocks.Find(address); }

}  // namespace

Definition FindDefinition(const link_map* from, const char* name) {
  for (const link_map* link = from; link != nullptr; link = link->l_next) {
    const LoadedModule module(*link);
    const Symbol* symbol = module.Find(name);
    if (symbol == nullptr) continue;
    void* address = reinterpret_cast<void*>(module.AddressOf(*symbol));
    const bool is_indirect = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    // On Arm, a resolver is told what the processor can do.
    return {link,
            is_indirect ? reinterpret_cast<void* (*)(uint64_t)>(address)(getauxval(AT_HWCAP)) : address};
  }
  return {};
}

const link_map* ReplacementAllocator() {
  const link_map* link = DefinitionForProgram("free").module;
  const LoadedModule module(*link);
  // Asked for the size of a block that is freed twice, a sanitizer would report that question instead.
  const bool is_sanitizer = module.Find("__sanitizer_get_ownership") != nullptr;
  const bool is_own_allocator = module.Find("malloc_usable_size") != nullptr &&
                                module.Find("gnu_get_libc_version") == nullptr &&
                                module.Find("mcheck") == nullptr;
  return is_own_allocator && !is_sanitizer ? link : nullptr;
}

void StartWatchingAllocator() {
  static bool started;
  if (__atomic_exchange_n(&started, true, __ATOMIC_ACQ_REL)) return;
  const int saved_errno = errno;
  if (const link_map* replacement = ReplacementAllocator()) {
    void* size_of = FindDefinition(replacement, "malloc_usable_size").address;
    StoreRelease(replacements_size_of, reinterpret_cast<size_t (*)(void*)>(size_of));
  }
  StoreRelease(reads_chunks, HasGlibcChunks());
  StoreRelease(is_watching, true);
  // A library in front of this one might pass on a block's allocation, and not its end.
  const auto comes_first = [](const char* name) {
    return FindDefinition(_r_debug.r_map, name).module == OwnModule();
  };
  if (reads_chunks && comes_first("free") && comes_first("realloc") && comes_first("malloc_usable_size"))
    heap_blocks.Start();
  errno = saved_errno;
}

// Where the block's size cannot be asked for, only a buffer at its very start is found.
void TellOfReplacementsBlock(void* block, Release how) {
  const MemoryListener* events = LoadAcquire(listener);
  if (block == nullptr || events == nullptr || LoadAcquire(events->index->size) == 0) return;
  Tell(reinterpret_cast<uintptr_t>(block), replacements_size_of == nullptr ? 1 : replacements_size_of(block),
       how);
}

void TellOfUnmapping(uintptr_t start, size_t size) { Tell(start, size, Release::kUnmapped); }

void TellOfCachedBlock(uintptr_t start) {
  constexpr int kCachedShift = 10;
  if (!MayBeInUse(start, 1 << kCachedShift)) return;
  const HeapBlock block = heap_blocks.Find(start, kCachedShift);
  Tell(start, block.start == start ? block.end - start : 1, Release::kFreed);
}

RANKSCOPE_INTERPOSE(malloc, void* Malloc(size_t size)) { return AllocateBlock(next.malloc, size, size); }

RANKSCOPE_INTERPOSE(calloc, void* Calloc(size_t count, size_t size)) {
  return AllocateBlock(next.calloc, count * size, count, size);
}

RANKSCOPE_INTERPOSE(memalign, void* Memalign(size_t alignment, size_t size)) {
  return AllocateBlock(next.memalign, size, alignment, size);
}

RANKSCOPE_INTERPOSE(aligned_alloc, void* AlignedAlloc(size_t alignment, size_t size)) {
  return AllocateBlock(next.aligned_alloc, size, alignment, size);
}

RANKSCOPE_INTERPOSE(posix_memalign, int PosixMemalign(void** block, size_t alignment, size_t size)) {
  if (!heap_blocks.Keeps(size)) return PassOn<int>(next.posix_memalign, block, alignment, size);
  const int error = PassOn<int>(next.posix_memalign, block, alignment, size);
  if (error == 0) heap_blocks.Add(*block, size);
  return error;
}

// A program that asks may use all of the block.
RANKSCOPE_INTERPOSE(malloc_usable_size, size_t UsableSize(void* block)) {
  const auto start = reinterpret_cast<uintptr_t>(block);
  if (block != nullptr && LoadAcquire(reads_chunks)) heap_blocks.Remove(start, ChunkSizeAt(start));
  return PassOn<size_t>(next.malloc_usable_size, block);
}

RANKSCOPE_INTERPOSE(realloc, void* Realloc(void* block, size_t size)) {
  if (block != nullptr && LoadAcquire(is_watching)) NoteRelease(block, Release::kReallocated);
  return AllocateBlock(next.realloc, size, block, size);
}

RANKSCOPE_INTERPOSE(free, void Free(void* block)) {
  if (block != nullptr && LoadAcquire(is_watching)) return NoteAndFree(block);
  PassOn<void>(next.free, block);
}

extern "C" RANKSCOPE_EXPORT FindHeapBlockFunction rankscope_listen_to_memory(const MemoryListener* events) {
  StartWatchingAllocator();
  StoreRelease(listener, events);
  return FindHeapBlock;
}

}  // namespace rankscope::probe
