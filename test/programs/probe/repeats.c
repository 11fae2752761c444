// repeats [ENDING]: two ranks repeat the same small calls until the probe knows them by heart. With an
// ending, the last round differs: "nan", "truncated", "retyped", "finalized", "hang", "overlap" or "shrunk".
// ROUNDS in the environment sets their number. With FORGET, each round makes the probe forget what it knows.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int rank, other, one, few[3], room[8], shifted, any;
static double number, sum, most[2];

static void round_trip(int round, int sent, MPI_Datatype type, MPI_Comm comm) {
  one = few[0] = few[2] = round;
  if (rank == 0) {
    MPI_Send(&one, 1, MPI_INT, other, 1, comm);
    MPI_Send(few, 3, MPI_INT, other, 2, comm);
    MPI_Ssend(&one, 1, MPI_INT, other, 3, comm);
    MPI_Send(few, sent, MPI_INT, other, 4, comm);
    MPI_Send(&one, 1, MPI_INT, other, 8 + round / 3 % 2, comm);
  } else {
    MPI_Status status;
    MPI_Recv(&one, 1, MPI_INT, other, 1, comm, MPI_STATUS_IGNORE);
    MPI_Recv(room, 8, MPI_INT, other, 2, comm, &status);
    if (status.MPI_TAG != 2) puts("wrong status");
    MPI_Recv(&any, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    if (MPI_Recv(room, 2, MPI_INT, other, 4, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS) puts("refused");
    MPI_Recv(&any, 1, MPI_INT, other, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
  }
  MPI_Sendrecv(&one, 1, MPI_INT, other, 5, &shifted, 1, MPI_INT, other, 5, comm, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&one, 1, MPI_INT, other, 6 + rank, &shifted, 1, MPI_INT, other, 6 + other, comm,
               MPI_STATUS_IGNORE);
  MPI_Bcast(few, 1, type, 0, comm);
  most[0] = most[1] = round + rank;
  MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_DOUBLE, MPI_MAX, comm);
  MPI_Reduce(&one, &shifted, 1, MPI_INT, MPI_SUM, 1, comm);
  MPI_Barrier(comm);
  MPI_Send(&one, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
}

// It gives the same arguments each time, unless the allocator moves the block.
static void from_the_heap(const char* ending, MPI_Comm comm) {
  const size_t size = strcmp(ending, "shrunk") == 0 ? 17 : 24;
  char* block = memset(malloc(size), 1, size);
  MPI_Request pending = MPI_REQUEST_NULL;
  if (strcmp(ending, "overlap") == 0) MPI_Irecv(block, 1, MPI_CHAR, other, 20, comm, &pending);
  MPI_Bcast(block, 24, MPI_CHAR, 0, comm);  // HEAP
  if (pending != MPI_REQUEST_NULL) {
    MPI_Send(&one, 1, MPI_CHAR, other, 20, comm);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
  }
  free(block);
}

static MPI_Datatype run_of(int ints) {
  MPI_Datatype type;
  MPI_Type_contiguous(ints, MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  other = 1 - rank;
  MPI_Comm comm;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Datatype type = run_of(2);
  const int rounds = getenv("ROUNDS") == NULL ? 6000 : atoi(getenv("ROUNDS"));
  void* page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int round = 1; round <= rounds; round++) {
    const char* ending = round == rounds && argc > 1 ? argv[1] : "";
    if (getenv("FORGET") != NULL) mprotect(page, 1, PROT_NONE);
    if (strcmp(ending, "retyped") == 0) {
      MPI_Type_free(&type);
      type = run_of(3);
    }
    if (strcmp(ending, "hang") == 0 && rank == 0) MPI_Barrier(comm);
    if (strcmp(ending, "finalized") == 0) MPI_Finalize();
    number = strcmp(ending, "nan") == 0 && rank == 1 ? NAN : round;
    if (strcmp(ending, "hang") != 0) MPI_Allreduce(&number, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);  // SUM
    if (strcmp(ending, "hang") != 0) from_the_heap(ending, comm);
    round_trip(round, strcmp(ending, "truncated") == 0 ? 3 : 2, type, comm);
  }
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);
  return MPI_Finalize();
}
