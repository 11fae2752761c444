#pragma once

#include "probe/mpi/library.h"
#include "probe/mpi/type_map.h"

namespace rankscope::probe::mpi {

// Asks MPI how a valid datatype was built. Null if it nests too deeply or has an unknown constructor.
TypeMap* ReadTypeMap(MPI_Datatype handle);

}  // namespace rankscope::probe::mpi
