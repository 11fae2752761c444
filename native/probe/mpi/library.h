#pragma once

// The running MPI library, and all that differs between the ABIs.

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include "probe/core/basics.h"
#include "probe/mpi/back_end.h"

#ifdef OPEN_MPI
// Its constants are addresses in a library that is not linked, so each use is a look-up. Hot paths take them
// from `library`.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(::rankscope::probe::mpi::FindObject(#global))
#endif

// All are local: the probe never communicates.
// clang-format off
#define RANKSCOPE_MPI_QUERIES(F) \
  F(Cart_get) F(Cart_shift) F(Cartdim_get) F(Comm_get_attr) F(Comm_get_name) F(Comm_get_parent) \
  F(Comm_group) F(Comm_rank) F(Comm_remote_group) F(Comm_test_inter) F(Dist_graph_neighbors) \
  F(Dist_graph_neighbors_count) F(Finalized) F(Get_library_version) F(Graph_neighbors) \
  F(Graph_neighbors_count) F(Group_free) F(Group_rank) F(Group_size) F(Group_translate_ranks) \
  F(Initialized) F(Query_thread) F(Request_get_status) F(Topo_test) F(Type_free) F(Type_get_contents) \
  F(Type_get_envelope) F(Type_get_extent_x) F(Type_get_name) F(Type_get_true_extent_x) F(Type_size_x) \
  F(Comm_get_errhandler) F(Comm_set_errhandler) F(Errhandler_free) F(Op_create) F(Op_free) F(Type_contiguous)
// clang-format on

namespace rankscope::probe::mpi {

#ifdef OPEN_MPI
constexpr const char* kFamily = "openmpi";
using Session = void*;
#elif defined(MPI_ABI_VERSION)
constexpr const char* kFamily = "standard";
using Session = MPI_Session;
#else
constexpr const char* kFamily = "mpich";
using Session = int;
#endif

struct Library {
#define RANKSCOPE_DECLARE(name) decltype(&PMPI_##name) name;
  RANKSCOPE_MPI_QUERIES(RANKSCOPE_DECLARE)
#undef RANKSCOPE_DECLARE
  // From MPI 4, so null in an older library.
  int (*Type_get_envelope_c)(MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*);
  int (*Type_get_contents_c)(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int*, MPI_Aint*,
                             MPI_Count*, MPI_Datatype*);
  int (*Group_from_session_pset)(Session, const char*, MPI_Group*);
  // Deprecated, so null in a library that has dropped it.
  int (*Info_get)(MPI_Info, const char*, int, char*, int*);

  MPI_Request request_null;
  // Operations that finish at once share a few handles: these, and a range. See shared_requests.h.
  MPI_Request completed_requests[2];
  uintptr_t first_completed_request;
  uintptr_t completed_request_span;
  uint64_t null_keys[4];  // By ObjectKind.
  uint64_t no_op_key;
  int largest_tag;
  bool usable;  // Between MPI_Init and MPI_Finalize, or once there has been a session.
  bool has_sessions;
  bool threads_overlap;  // MPI_THREAD_MULTIPLE.
  bool made_from_mpich;
};

extern Library library;

void AttachLibrary(void* handle, RealFunctionOf real_function);
void* FindObject(const char* name);
// The library's own function, or null.
void* FindFunction(const char* name);

template <class Handle>
uint64_t KeyOf(Handle* handle) {
#ifdef MPI_ABI_VERSION
  // Its constants are small numbers.
  return reinterpret_cast<uintptr_t>(handle) << 1 | 1;
#else
  return reinterpret_cast<uintptr_t>(handle) | 1;
#endif
}

inline uint64_t KeyOf(int handle) { return static_cast<uint32_t>(handle) | uint64_t{1} << 32; }

#ifdef OPEN_MPI

constexpr bool kIsendrecvHasStatus = true;

inline uint64_t ReceivedBytes(const MPI_Status& status) { return status._ucount; }
inline bool WasCancelled(const MPI_Status& status) { return status._cancelled != 0; }

inline bool IsAlreadyComplete(MPI_Request request) {
  return request == library.completed_requests[0] || request == library.completed_requests[1];
}

#else

// MPICH's MPI_Isendrecv returns the status of some earlier request.
constexpr bool kIsendrecvHasStatus = false;

inline uint64_t MpichCount(uint32_t low, uint32_t high_and_cancelled) {
  return uint64_t{high_and_cancelled >> 1} << 32 | low;
}

#ifdef MPI_ABI_VERSION

// The standard leaves this part of a status to the library, so any but MPICH has to be asked.
uint64_t AskForReceivedBytes(const MPI_Status& status);
bool AskIfCancelled(const MPI_Status& status);

inline uint64_t ReceivedBytes(const MPI_Status& status) {
  return library.made_from_mpich ? MpichCount(status.MPI_internal[0], status.MPI_internal[1])
                                 : AskForReceivedBytes(status);
}
inline bool WasCancelled(const MPI_Status& status) {
  return library.made_from_mpich ? (status.MPI_internal[1] & 1) != 0 : AskIfCancelled(status);
}

inline bool IsAlreadyComplete(MPI_Request request) {
  return reinterpret_cast<uintptr_t>(request) - library.first_completed_request <
             library.completed_request_span ||
         request == library.completed_requests[0] || request == library.completed_requests[1];
}

#else

inline uint64_t ReceivedBytes(const MPI_Status& status) {
  return MpichCount(status.count_lo, status.count_hi_and_cancelled);
}
inline bool WasCancelled(const MPI_Status& status) { return (status.count_hi_and_cancelled & 1) != 0; }

inline bool IsAlreadyComplete(MPI_Request request) {
  return static_cast<uint32_t>(request) - library.first_completed_request < library.completed_request_span;
}

#endif
#endif

}  // namespace rankscope::probe::mpi
