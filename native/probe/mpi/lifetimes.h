#pragma once

// Where each of the program's objects was made and freed.

#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

enum class ObjectKind : uint8_t { kCommunicator, kDatatype, kOperator, kWindow };
constexpr int kObjectKinds = 4;

// `site` is 0 for an object that the program need not free, or that a callback made.
void NoteCreated(ObjectKind kind, uint64_t key, uint32_t site);
void NoteFreed(ObjectKind kind, uint64_t key, uint32_t site);

// For a handle that the probe does not know. Reports it and returns false if it is certainly invalid.
bool CheckUnknownHandle(uint32_t site, ObjectKind kind, uint64_t key);

// For what has no ObjectKind: `site` has made one more, or one of its is freed. `name` is a literal.
void CountUnfreed(uint32_t site, const char* name, int change);

void ReportLeaks();

}  // namespace rankscope::probe::mpi
