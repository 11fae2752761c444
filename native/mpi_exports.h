#pragma once

// Tells MPI's own libraries by what they export, since each vendor names the files differently. `exports`
// says whether a shared library defines a name.

#include <initializer_list>

namespace rankscope {

// Serial stubs define a few MPI functions, and a profiling tool only the MPI_ names. Neither is an MPI.
template <class Exports>
bool IsMpiLibrary(Exports exports) {
  return exports("PMPI_Win_fence") && exports("PMPI_Init");
}

// The Fortran and C++ interfaces, which call the library for the program.
template <class Exports>
bool IsMpiBinding(Exports exports) {
  for (const char* name :
       {"mpi_win_fence_", "mpi_win_fence_f08_", "mpi_sizeof_real64_scalar_", "_ZN3MPI10COMM_WORLDE"}) {
    if (exports(name)) return true;
  }
  return false;
}

// MPICH and the libraries that are made from it have this under either of their ABIs.
constexpr const char* kMadeFromMpich = "MPIR_Err_create_code";
// These two are constants in an mpi.h, so every library of that ABI has them.
constexpr const char* kHasMpichAbi = "MPIR_Dup_fn";
constexpr const char* kHasOpenMpiAbi = "ompi_mpi_comm_world";

}  // namespace rankscope
