#pragma once

// Reads CPython's objects without the GIL. Every read goes through the kernel, so a stale or wild pointer
// gives a failure and not a fault. The offsets hold from CPython 3.9 on; in other builds no type's name is
// found.

#include "probe/core/routes.h"

namespace rankscope::probe::mpi {

struct ObjectHead {
  uint64_t references;
  uintptr_t type;
};

// False unless all of it could be read.
template <class T>
bool Read(uintptr_t address, T& value) {
  return ReadMemory(address, &value, sizeof value) == sizeof value;
}

// Whether the type's name starts with `prefix`.
bool IsTypeNamed(uintptr_t type, const char* prefix);

// Whether the type, or one that it derives from, has such a name.
bool DerivesFrom(uintptr_t type, const char* prefix);

// The size of the type's instances without their items; 0 if it cannot be read.
size_t BasicSizeOf(uintptr_t type);

// Returns the tuple's length, or -1 if it is none or has more items than `capacity`.
int ReadTuple(uintptr_t tuple, uintptr_t* items, int capacity);

// An int from 0 to 2^30 - 1, or else -1.
int64_t ReadSmallInt(uintptr_t object);

// For the readers of python/.
struct KernelMemory {
  static bool Read(uintptr_t address, void* to, size_t size) { return ReadMemory(address, to, size) == size; }
};

// The values of a dict for `count` keys, which must be the very objects that it holds. It may have up to
// twice as many entries.
bool ReadDictValues(uintptr_t dict, const uintptr_t* keys, uintptr_t* values, int count);

}  // namespace rankscope::probe::mpi
