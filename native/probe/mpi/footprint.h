#pragma once

#include "probe/mpi/transfer.h"

namespace rankscope::probe::mpi {

struct Run {
  uintptr_t start;
  uintptr_t end;
};

// A buffer's first runs of bytes, by address.
struct Footprint {
  int size;
  Run* runs;  // Null if there is at most one.
  Run bounds;

  const Run& operator[](int index) const { return runs == nullptr ? bounds : runs[index]; }
};

// The caller frees its `runs`.
Footprint FootprintOf(const Transfer& transfer);
bool OverlapsItself(const Footprint& footprint);
bool Overlap(const Footprint& a, const Footprint& b);

// Adds the first `size` bytes to a checksum, and returns how many of them could be read.
uint64_t Sum(Thread& thread, const Transfer& transfer, uint64_t size, uint64_t& sum);

}  // namespace rankscope::probe::mpi
