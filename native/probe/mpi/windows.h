#pragma once

// One-sided communication. A window has a communicator of its own, which its calls name.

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
  kOther
};

struct AccessArguments {
  Flow flow;
  bool wide;    // Its counts are MPI_Count.
  bool atomic;  // It names one element, by a datatype just before the target.
  int target;   // Positions.
  int window;
};

// The size comes at `size_position`, if the window has one, and the displacement unit follows it.
int CreateWindow(const Intercepted& mpi, CallScope& scope, const Words& words, int size_position,
                 int parent_position, int result_position);
int FreeWindow(const Intercepted& mpi, CallScope& scope, const Words& words);
int Synchronise(const Intercepted& mpi, CallScope& scope, const Words& words, Synchronisation kind,
                int window_position, int target_position);
int AccessWindow(const Intercepted& mpi, CallScope& scope, const Words& words,
                 const AccessArguments& arguments);

template <Flow kFlow, bool kWide, bool kAtomic, int kTarget, int kWindow>
int Access(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return AccessWindow(mpi, scope, words, {kFlow, kWide, kAtomic, kTarget, kWindow});
}

template <int kSize, int kParent, int kResult>
using CreatingWindow = WithWords<WithSettings<CreateWindow, kSize, kParent, kResult>>;
using FreeingWindow = WithWords<FreeWindow>;
template <Synchronisation kKind, int kWindow, int kTarget = kAbsent>
using Synchronising = WithWords<WithSettings<Synchronise, kKind, kWindow, kTarget>>;
template <Flow kFlow, class CountType, int kTarget, int kWindow>
using Accessing = WithWords<Access<kFlow, sizeof(CountType) == sizeof(MPI_Count), false, kTarget, kWindow>>;
template <int kTarget, int kWindow>
using AccessingAtomically = WithWords<Access<kOut, false, true, kTarget, kWindow>>;

}  // namespace rankscope::probe::mpi
