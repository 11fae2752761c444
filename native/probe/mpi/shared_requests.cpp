#include "probe/mpi/shared_requests.h"

#include <type_traits>

#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

#ifdef OPEN_MPI

void FindSharedRequests(bool /*has_world*/) {
  library.completed_requests[0] = static_cast<MPI_Request>(FindObject("ompi_request_empty"));
  library.completed_requests[1] = static_cast<MPI_Request>(FindObject("ompi_request_empty_send"));
}

#else

namespace {

#define RANKSCOPE_REAL(name) reinterpret_cast<decltype(&(name))>(FindFunction(#name))

// The top two bits of MPICH's own number for an object are 1 if it is built in.
constexpr uint32_t kBuiltInBits = 1U << 30;
bool IsBuiltIn(uint32_t number) { return number >> 30 == 1; }

#ifdef MPI_ABI_VERSION
// Here MPICH's handles are the addresses of its objects, which lie in the order of their numbers.
uint32_t NumberOf(MPI_Request request) { return RANKSCOPE_REAL(PMPI_Request_toint)(request); }
uintptr_t HandleOf(uint32_t number) {
  return reinterpret_cast<uintptr_t>(RANKSCOPE_REAL(PMPI_Request_fromint)(static_cast<int>(number)));
}
#else
uint32_t NumberOf(MPI_Request request) { return request; }
uintptr_t HandleOf(uint32_t number) { return number; }
#endif

void SetRange(uint32_t first, uint32_t count) {
  library.first_completed_request = HandleOf(first);
  library.completed_request_span = HandleOf(first + count - 1) - HandleOf(first) + 1;
}

void SetBuiltInRange() {
  // Only these have an address.
  constexpr uint32_t kFirstRequest = 0x6c000001;
  constexpr uint32_t kRequests = 16;
  if (std::is_integral_v<MPI_Request>) return SetRange(kBuiltInBits, kBuiltInBits);
  if (HandleOf(kFirstRequest) != 0 && HandleOf(kFirstRequest) < HandleOf(kFirstRequest + kRequests - 1))
    SetRange(kFirstRequest, kRequests);
}

// The handle that two calls of `start` both get; zero if each gets its own.
template <class Start>
MPI_Request SharedBy(Start start) {
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  for (MPI_Request& request : requests) start(&request);
  const bool is_shared = requests[0] == requests[1] && requests[0] != MPI_REQUEST_NULL;
  const MPI_Request shared = is_shared ? requests[0] : MPI_Request{};
  for (MPI_Request& request : requests) RANKSCOPE_REAL(PMPI_Wait)(&request, MPI_STATUS_IGNORE);
  return shared;
}

// None of these three involves another process.
void StartSend(MPI_Request* request) {
  RANKSCOPE_REAL(PMPI_Isend)(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, request);
}
void StartReceive(MPI_Request* request) {
  RANKSCOPE_REAL(PMPI_Irecv)(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, request);
}
void StartBarrier(MPI_Request* request) { RANKSCOPE_REAL(PMPI_Ibarrier)(MPI_COMM_SELF, request); }

// Intel MPI has no built-in requests. It sets four ordinary ones aside: for sends, receives, collectives and
// one-sided calls, in this order.
void FindRequestsSetAside(uint32_t first) {
  const auto is_at = [first](MPI_Request shared, uint32_t offset) {
    return shared != MPI_Request{} && NumberOf(shared) == first + offset;
  };
  SetRange(first, !is_at(SharedBy(StartReceive), 1) ? 1 : is_at(SharedBy(StartBarrier), 2) ? 4 : 2);
}

bool IsMpichItself() {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  library.Get_library_version(version, &length);
  return strncmp(version, "MPICH", strlen("MPICH")) == 0;
}

}  // namespace

void FindSharedRequests(bool has_world) {
  // Under MPICH's ABI the range is only numbers, and does no harm where a library has no such requests.
  if (std::is_integral_v<MPI_Request> || (!has_world && IsMpichItself())) SetBuiltInRange();
  // Nothing can be tried without a communicator.
  if (!has_world) return;
  const MPI_Request send = SharedBy(StartSend);
  if (!library.made_from_mpich) {
    library.completed_requests[0] = send;
    library.completed_requests[1] = SharedBy(StartReceive);
  } else if (send != MPI_Request{} && IsBuiltIn(NumberOf(send))) {
    SetBuiltInRange();
  } else if (send != MPI_Request{}) {
    FindRequestsSetAside(NumberOf(send));
  }
}

#undef RANKSCOPE_REAL

#endif

}  // namespace rankscope::probe::mpi
