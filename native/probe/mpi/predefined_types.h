#pragma once

#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

struct PredefinedType {
  MPI_Datatype handle;
  const char* name;
  // The parts of a pair type, else null.
  const char* value_name;
  const char* index_name;
};

void ListPredefinedTypes();
const PredefinedType* FindPredefinedType(MPI_Datatype handle);
const PredefinedType* FindPredefinedType(const char* name);

}  // namespace rankscope::probe::mpi
