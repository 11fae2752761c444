/* A correct program that leans on what differs between MPIs: constants, statuses, and requests that are
 * shared. */
#include <mpi.h>
#include <stdio.h>

static void use_shared_requests(int other) {
  static char space[4096];
  int sent[2] = {1, 2}, received[2], unused[2], *memory, size;
  MPI_Win window;
  MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_lock_all(0, window);
  MPI_Buffer_attach(space, sizeof space);
  MPI_Request requests[12], *next = requests;
  for (int index = 0; index < 2; index++) {
    MPI_Isend(sent + index, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, next++);
    MPI_Irecv(unused + index, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, next++);
    MPI_Ibarrier(MPI_COMM_SELF, next++);
    MPI_Rput(sent + index, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window, next++);
    MPI_Ibsend(sent + index, 1, MPI_INT, other, 0, MPI_COMM_WORLD, next++);
    MPI_Irecv(received + index, 1, MPI_INT, other, 0, MPI_COMM_WORLD, next++); /* BUFFERED */
  }
  MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
  MPI_Buffer_detach(&memory, &size);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

static void cancel(int other) {
  int never;
  MPI_Request request;
  MPI_Irecv(&never, 1, MPI_INT, other, 99, MPI_COMM_WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, key, found, *copied;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  use_shared_requests(1 - rank);
  cancel(1 - rank);

  MPI_Comm copy;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, &key);
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_get_attr(copy, key, &copied, &found);

  /* Operators and datatypes whose handles are neighbours. */
  int least = 5 + rank, most = 5 + rank, grid[2][2] = {{rank, 7}, {rank + 2, 7}}, column[3];
  MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_INT, MPI_MIN, copy);
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MAX, copy);
  MPI_Datatype strided;
  MPI_Type_vector(2, 1, 2, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Status status;
  MPI_Sendrecv(grid, 1, strided, 1 - rank, 3, column, 3, MPI_INT, 1 - rank, MPI_ANY_TAG, copy, &status);
  MPI_Type_free(&strided);
  MPI_Comm_free(&copy);
  if (rank == 0) printf("copied %d, from %d to %d\n", found && copied == &key, least, most);
  return MPI_Finalize();
}
