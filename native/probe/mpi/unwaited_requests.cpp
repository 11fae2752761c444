#include "probe/mpi/unwaited_requests.h"

#include "probe/mpi/misuse.h"

namespace rankscope::probe::mpi {
namespace {

constexpr size_t kListed = 4096;
constexpr size_t kSearched = 16;

struct Unwaited {
  const MPI_Request* variable;
  uint32_t site;
  bool is_doubtful;  // A wait that was put down to a later request may have been for this one.
};

Mutex mutex;
Unwaited requests[kListed];  // Oldest first.
size_t count;                // With the newest, if they did not fit.

}  // namespace

void AddUnwaitedRequest(uint32_t site, const MPI_Request* variable) {
  const Lock lock(mutex, library.threads_overlap);
  if (count < kListed) requests[count] = {variable, site, false};
  ++count;
}

uint32_t RemoveUnwaitedRequest(const MPI_Request* variable) {
  const Lock lock(mutex, library.threads_overlap);
  if (count == 0 || --count >= kListed) return 0;
  size_t found = count;
  while (requests[found].variable != variable && found > 0 && count - found < kSearched) --found;
  if (requests[found].variable != variable) {
    // The handle was copied, as Fortran's bindings do.
    found = count;
    if (count > 0) requests[count - 1].is_doubtful = true;
  }
  const uint32_t site = requests[found].site;
  for (; found < count; ++found) requests[found] = requests[found + 1];
  return site;
}

void ReportUnwaitedRequests() {
  const Lock lock(mutex);
  for (size_t index = 0; index < Min(count, kListed); ++index) {
    const Unwaited& request = requests[index];
    if (request.site != 0) RecordMisuse(request.site, {"unwaited", "", request.is_doubtful ? 1 : 0});
  }
}

}  // namespace rankscope::probe::mpi
