#pragma once

#include "probe/mpi/interception.h"

namespace rankscope::probe::mpi {

int Abort(const Intercepted& mpi, Caller caller, MPI_Comm comm, int code);

// From now on a fatal signal, or an error on which the library ends the job, is noted before it takes effect.
void WatchForAborts();

}  // namespace rankscope::probe::mpi
