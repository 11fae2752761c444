#pragma once

// What the preloaded library and a back end agree on. It names no MPI type, so it holds for every ABI.

namespace rankscope::probe::mpi {

enum FunctionId {
#define MPI_FUNCTION(name, ...) k##name,
#include "probe/mpi/functions.def"
#undef MPI_FUNCTION
  kFunctionCount
};

// Notes the MPI library's own version of a function, and returns the wrapper to call in its place.
using BindFunction = void* (*)(void* library, FunctionId function, void* real);
constexpr const char* kBindSymbol = "rankscope_bind";

}  // namespace rankscope::probe::mpi
