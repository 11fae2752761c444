#pragma once

// The requests that the library completed at once. They share one handle, so the table of requests cannot
// hold them, but the program owes each a wait: with a larger message or another library it is a real one.

#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

// `site` is 0 for an operation that does nothing, as with MPI_PROC_NULL. `variable` may be null.
void AddUnwaitedRequest(uint32_t site, const MPI_Request* variable);

// For a wait, test or free of one. Returns the site that most likely made it, or 0.
uint32_t RemoveUnwaitedRequest(const MPI_Request* variable);

void ReportUnwaitedRequests();

}  // namespace rankscope::probe::mpi
