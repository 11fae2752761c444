// The MPI library's own functions, which no tool intercepts.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdlib.h>

#include "../../test/programs/calls/direct_function.h"

struct entry_points {
  __typeof__(&MPI_Send) send;
  __typeof__(&MPI_Recv) receive;
  __typeof__(&MPI_Allreduce) allreduce;
  __typeof__(&MPI_Put) put;
  __typeof__(&MPI_Win_flush) flush;
};

static const struct link_map* loaded_library(const char* name) {
  void* handle = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
  struct link_map* library;
  if (handle == NULL || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0) abort();
  return library;
}

static inline struct entry_points direct_entry_points(const char* library_name) {
  const struct link_map* library = loaded_library(library_name);
  return (struct entry_points){direct_function(library, "PMPI_Send"), direct_function(library, "PMPI_Recv"),
                               direct_function(library, "PMPI_Allreduce"),
                               direct_function(library, "PMPI_Put"),
                               direct_function(library, "PMPI_Win_flush")};
}

static inline int by_size(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}
