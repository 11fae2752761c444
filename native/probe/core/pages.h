#pragma once

// Which memory the probe can read without a fault. A program may pass MPI a device address or a bad one, and
// the addresses of a buffer that it has freed may come to hold either.
//
// A GPU's managed memory counts as unreadable, since reading it, even in the kernel, moves it to the host.
//
// The kernel is asked, and its answer holds for one call. It holds longer only for memory that no allocator
// unmaps: the thread's stack, the program's static data, and the heap below its current end.

#include "probe/core/basics.h"

// glibc's end of the heap, which sbrk(0) would return.
extern "C" RANKSCOPE_EXPORT void*
    __curbrk;  // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

namespace rankscope::probe {

// The smallest that any kernel uses, so that what holds for one address holds for all in its page. System
// calls need arch::PageSize().
constexpr uintptr_t kPageSize = 4096;

// Counts the times that the program has made some memory unreadable.
RANKSCOPE_EXPORT extern uint64_t page_protections;

// Says for how long some memory stays readable.
struct Readability {
  uint64_t protections;
  uintptr_t least_heap_end;  // UINTPTR_MAX for memory that may be unmapped at any time.

  bool lasts() const { return least_heap_end != UINTPTR_MAX; }

  RANKSCOPE_INLINE bool StillHolds() const {
    return protections == LoadAcquire(page_protections) &&
           least_heap_end <= reinterpret_cast<uintptr_t>(__curbrk);
  }
};

// One for each thread.
class RANKSCOPE_EXPORT ReadablePages {
 public:
  // Call it on the thread that will use this object.
  void Attach();

  RANKSCOPE_INLINE void BeginCall() { ++call_; }

  RANKSCOPE_INLINE bool CanRead(const void* address, size_t size) {
    const auto start = reinterpret_cast<uintptr_t>(address);
    return (start % kPageSize + size <= kPageSize && IsKnown(start / kPageSize)) || Probe(start, size);
  }

  // Whether an address lies in a live frame of the stack that the thread began on.
  RANKSCOPE_INLINE bool IsOnOwnStack(uintptr_t address) const {
    const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    return frame >= stack_low_ && address >= frame && address < stack_high_;
  }

  // For memory that CanRead is about to pass.
  Readability ReadabilityOf(uintptr_t start, size_t size) const;

 private:
  static constexpr size_t kRemembered = 256;

  struct Page {
    uintptr_t number;  // From 1.
    uint64_t call;
    Readability readability;
  };

  RANKSCOPE_INLINE bool IsKnown(uintptr_t page) const {
    const Page& known = pages_[page % kRemembered];
    return known.number == page + 1 && (known.call == call_ || known.readability.StillHolds());
  }

  bool Probe(uintptr_t start, size_t size);

  uint64_t call_;
  uintptr_t stack_low_;
  uintptr_t stack_high_;
  Page pages_[kRemembered];
};

// Safe in a signal handler.
bool IsPageReadable(uintptr_t page_start);

// Whether the address is in device or managed memory. Without NVIDIA's driver, it is a mapped address that
// the processor cannot read, which is how GPU drivers reserve theirs.
RANKSCOPE_EXPORT bool IsDeviceMemory(uintptr_t address);

// For a pointer of unknown origin: whether reading from there could move a managed page to the host.
bool MayMigrate(uintptr_t address);

// Finds the memory that stays mapped. Until this has run, none is assumed to. ForgetReadablePages must be
// called after each mprotect.
void FindLastingMemory();

void ForgetReadablePages();

}  // namespace rankscope::probe
