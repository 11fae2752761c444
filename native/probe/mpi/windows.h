#pragma once

// One-sided communication. A window has a communicator of its own, which its calls name.

#include "format/one_sided.h"
#include "probe/mpi/plain_wrappers.h"

namespace rankscope::probe::mpi {

enum class Synchronisation : uint8_t {
  kFence,
  kPost,
  kStart,
  kComplete,
  kLock,
  kUnlock,
  kLockAll,
  kUnlockAll,
  kWait,
  kFlush,
  kFlushLocal
};

using format::Access;

// The size comes at `size_position`, if the window has one, and the displacement unit follows it.
int CreateWindow(const Intercepted& mpi, CallScope& scope, const Words& words, int size_position,
                 int parent_position, int result_position);
int FreeWindow(const Intercepted& mpi, CallScope& scope, const Words& words);
int Synchronise(const Intercepted& mpi, CallScope& scope, const Words& words, Synchronisation kind,
                int window_position, int target_position);
int SyncMemory(const Intercepted& mpi, CallScope& scope, const Words& words);
// With `wide`, its counts are MPI_Count.
int AccessWindow(const Intercepted& mpi, CallScope& scope, const Words& words, Access access, bool wide,
                 bool makes_request);

// Of a dynamic window, one piece of memory is kept as its contents.
void NoteAttached(MPI_Win handle, uintptr_t base, int64_t size);
void NoteDetached(MPI_Win handle, uintptr_t base);
// At MPI_Finalize, for the windows that are not freed.
void FinishWindows();

template <int kSize, int kParent, int kResult>
using CreatingWindow = WithWords<WithSettings<CreateWindow, kSize, kParent, kResult>>;
using FreeingWindow = WithWords<FreeWindow>;
using SyncingMemory = WithWords<SyncMemory>;
using SharingMemory = Counted;
template <Synchronisation kKind, int kWindow, int kTarget = kAbsent>
using Synchronising = WithWords<WithSettings<Synchronise, kKind, kWindow, kTarget>>;
template <Access kAccess, class CountType>
using Accessing =
    WithWords<WithSettings<AccessWindow, kAccess, sizeof(CountType) == sizeof(MPI_Count), false>>;
template <Access kAccess, class CountType>
using AccessingByRequest =
    WithWords<WithSettings<AccessWindow, kAccess, sizeof(CountType) == sizeof(MPI_Count), true>>;

}  // namespace rankscope::probe::mpi
