#pragma once

// How many elements a call takes from its arrays of counts, displacements, requests and the like. The host
// compares that with their declarations: see extension/features/misuse/arguments/parameters.ts.

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// A call whose arrays all have one length has only the first kind.
enum class Arrays : uint8_t { kFirst, kSecond };

inline int longest_arrays[format::kMaxSites][2];

// `division` is given for the arrays of a collective.
__attribute__((cold)) void NoteLongerArrays(uint32_t site, Arrays arrays, int length,
                                            const Division* division);

RANKSCOPE_INLINE void NoteArrayLength(const CallScope& scope, int64_t length, Arrays arrays = Arrays::kFirst,
                                      const Division* division = nullptr) {
  const uint32_t site = scope.site().id;
  if (length > LoadAcquire(longest_arrays[site][static_cast<int>(arrays)]))
    NoteLongerArrays(site, arrays, Min<int64_t>(length, INT32_MAX), division);
}

// Those of the send buffer are the first.
void NoteArraysOfCollective(const CallScope& scope, const Operation& operation);

}  // namespace rankscope::probe::mpi
