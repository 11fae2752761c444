#pragma once

// One-sided accesses, and what orders them. Accesses are sampled. Whatever could order a recorded access with
// another rank's is never left out, so a missing record can hide a race but cannot make one up.
// extension/recording/one-sided.ts reads them.

#include "format/recording.h"

namespace rankscope::format {

enum class OneSidedKind : uint16_t {
  kAccess = 1,  // An AccessRecord. `number` is the call's id.
  kSeries,      // An AccessRecord that stands for equal accesses in several fence epochs.
  kFlush,       // A flush or unlock of `peer`, or of all for kAnyPeer.
  kRequestEnd,  // The request of the call whose id is `number` is complete.
  // The first call that communicates by other means since an access was completed. `number` is its sequence.
  kNextCall,
  // Another rank could see this one get here, through a window. Only the first is written after each
  // completed access, and while there are communication events, after each call that has one.
  kSignal,
  // `number` has how many posts the window has had, and in its low half how many of them have named `peer`.
  kPost,
  kLastExclusive,  // When the window's last exclusive lock was given up.
  // An AccessRecord for `count` bytes of the rank's own window, some of which have changed since a point
  // after which it told no rank anything. What they held then and now follows.
  kChange,
};

enum OneSidedFlags : uint16_t {
  kLocalFlush = 1,
  kSharedUnlock = 2,  // A signal that only an exclusive lock can see.
  kMayWatch = 4,      // The rank has used a call that could see another's signal.
  kUnordered = 8,     // The window's `accumulate_ordering` is `none`.
  // The call's own buffer, which lies in the rank's window. Its displacement is in bytes.
  kOwnBuffer = 16,
};

enum class Access : uint8_t { kPut, kGet, kAccumulate, kGetAccumulate, kFetchAndOp, kCompareAndSwap };
enum class AccessEpoch : uint8_t { kNone, kFence, kStart, kSharedLock, kExclusiveLock };

struct OneSidedRecord {
  RecordHeader header;
  uint64_t time;  // Ticks.
  uint64_t number;
  uint32_t site;
  uint32_t communicator;
  int32_t peer;
  OneSidedKind kind;
  uint16_t flags;
};

struct AccessRecord {
  OneSidedRecord common;
  int64_t displacement;
  uint64_t count;
  uint32_t datatype;
  uint16_t op;
  Access access;
  AccessEpoch mode;
  // The sequence number of the window's next fence, or for kStart how many starts have named the target.
  uint64_t epoch;
  uint32_t stride;  // In a series, between its epochs.
  uint32_t repeats;
  // Of the calls so far that communicate by other means: when the last one ended, and the last collective.
  uint64_t last_call_end;
  uint64_t last_sequence;
  uint32_t last_communicator;
  uint32_t last_site;  // If that collective is the last call.
};

static_assert(sizeof(OneSidedRecord) == 48 && sizeof(AccessRecord) == 112);

}  // namespace rankscope::format
