#pragma once

// A library saves itself a request for an operation that finishes at once, and gives all of them the same
// few handles. `IsAlreadyComplete` knows these.

namespace rankscope::probe::mpi {

// Call it once MPI has started. `has_world` is false in a program that has only a session.
void FindSharedRequests(bool has_world);

}  // namespace rankscope::probe::mpi
