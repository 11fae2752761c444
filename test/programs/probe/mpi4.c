// Two ranks, and only what MPI 4 added: a session, large counts, MPI_Isendrecv and partitions.
#include <mpi.h>

int main(void) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  int rank, mine[4], got[4];
  MPI_Comm_rank(comm, &rank);
  for (int index = 0; index < 4; index++) mine[index] = 10 * rank + index;

  MPI_Datatype odd;
  MPI_Type_create_subarray_c(2, (MPI_Count[]){2, 2}, (MPI_Count[]){2, 1}, (MPI_Count[]){0, 1}, MPI_ORDER_C,
                             MPI_INT, &odd);
  MPI_Type_commit(&odd);
  MPI_Allgatherv_c(mine, 1, odd, got, (MPI_Count[]){2, 2}, (MPI_Aint[]){2, 0}, MPI_INT, comm);
  MPI_Type_free(&odd);

  MPI_Request request;
  MPI_Isendrecv(mine, 2, MPI_INT, 1 - rank, 5, got, 2, MPI_INT, 1 - rank, 5, comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  if (rank == 0) MPI_Psend_init(mine, 2, 2, MPI_INT, 1, 6, comm, MPI_INFO_NULL, &request);
  if (rank == 1) MPI_Precv_init(got, 2, 2, MPI_INT, 0, 6, comm, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  mine[3] = 99;
  if (rank == 0) MPI_Pready_range(0, 1, request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  return MPI_Session_finalize(&session);
}
