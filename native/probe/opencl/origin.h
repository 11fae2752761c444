#pragma once

#include <cstdint>

namespace rankscope::probe::opencl {

// Whose code a return address lies in.
enum class Origin : uint8_t {
  kProgram,
  // A function of opencl.hpp or Boost.Compute that was not inlined, or the loader: the user's line is further
  // up the stack.
  kWrapper,
  // hwloc, which lists devices for mpirun and MPI_Init. These calls are not the program's, and are not
  // recorded.
  kIgnored,
};

// Reads the module's symbols the first time it sees an address, and takes no lock.
Origin OriginOf(uintptr_t address);

}  // namespace rankscope::probe::opencl
