#pragma once

#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

// Records which MPI this is and what the launcher said, so that a rank that hangs in MPI_Init is still known.
void AnnounceLibrary();

// Learn this process's place in the job, once MPI has started in either of its two ways.
void JoinWorld();
void JoinSession(Session session);

}  // namespace rankscope::probe::mpi
