#pragma once

// The opt-in replay of user-defined operators. Each rank leaves its input in a file before it enters the
// call, so a rank that has a result finds all that went into it, with no MPI communication. A confined fork
// of that rank then folds them in rank order, with the program's own function and state.

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

void ShareInputForReplay(Thread& thread, const format::Call& call, Operation& operation);
void Replay(const format::Call& call, const Operation& operation);

}  // namespace rankscope::probe::mpi
