#pragma once

#include <cstdint>

namespace rankscope::probe::opencl {

// Whose code a return address lies in.
enum class Origin : uint8_t {
  kProgram,
  // A function of opencl.hpp or Boost.Compute that was not inlined, or the loader: the user's line is further
  // up the stack.
  kWrapper,
  // hwloc lists the devices for mpirun and MPI_Init. That is no call of the program's, and mpirun is no rank.
  kBystander,
};

// Reads the module's symbols the first time it sees an address, and takes no lock.
Origin OriginOf(uintptr_t address);

}  // namespace rankscope::probe::opencl
