#pragma once

#include <cstdint>

namespace rankscope::probe::opencl {

// hwloc lists devices for mpirun and MPI_Init. Its calls are not the program's, and are not recorded.
bool IsInHwloc(uintptr_t return_address);

}  // namespace rankscope::probe::opencl
