#pragma once

// The MPI libraries of this process, whose functions lead to the entry points.

#include <cstdint>

#include "probe/front/entry_points.h"

// Where each entry point jumps, by its number.
extern "C" __attribute__((visibility("hidden"))) void* rankscope_targets[];

namespace rankscope::probe::mpi {

struct RedirectedFunction {
  const char* name;
  uintptr_t real;   // The library's own PMPI_X.
  uintptr_t alias;  // Its MPI_X, which is usually the same.
};

struct RedirectedLibrary {
  const char* path;
  const char* back_end;  // The file's name, if the library's exports tell it.
  bool called;           // Its set of entry points is then never given to another library.
  bool incomplete;       // Some calls may go past the entry points.
  RedirectedFunction functions[RANKSCOPE_SET_SIZE];
};

extern RedirectedLibrary libraries[RANKSCOPE_SETS];

// The library's own function for an entry point. Any other address is returned as it is.
void* RealFunction(void* address);

}  // namespace rankscope::probe::mpi
