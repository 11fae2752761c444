#pragma once

// Tells the host which requests a wait is for, by marking each with the wait's id. A loop that waits for any
// of thousands would mark them all in every call. So its later calls take over the first one's marks, and
// change only those of the handles that differ.

#include "probe/mpi/requests.h"

namespace rankscope::probe::mpi {

// `handles` are those of the scope's call, at the time `clock`. It may wait `for_all` of them, or for any.
// Returns a copy of the handles if the marks are shared, and else null. That lasts until ReleaseAwaited.
const MPI_Request* MarkAwaited(const CallScope& scope, const MPI_Request* handles, int count, uint64_t clock,
                               bool for_all);
void ReleaseAwaited();

// Call it when a wait or test has completed the request at `index` of its handles.
void UnmarkAwaited(const Request& request, int index);

}  // namespace rankscope::probe::mpi
