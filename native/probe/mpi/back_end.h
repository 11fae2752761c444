#pragma once

// What the preloaded library and a back end agree on. It names no MPI type, so it holds for every ABI.

namespace rankscope::probe::mpi {

enum FunctionId {
#define MPI_FUNCTION(name, ...) k##name,
#include "probe/mpi/functions.def"
#undef MPI_FUNCTION
  kFunctionCount
};

// Gives the library's own function for an address that dlsym has given.
using RealFunctionOf = void* (*)(void* address);

struct BackEnd {
  void (*attach)(void* library, RealFunctionOf real_function_of);
  // Notes the MPI library's own version of a function, and returns the wrapper to call in its place.
  void* (*bind)(FunctionId function, void* real);
  bool (*note_unknown_call)(const char* name);
};

constexpr const char* kBackEndSymbol = "rankscope_back_end";

}  // namespace rankscope::probe::mpi
