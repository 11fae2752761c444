// Correct. Handles and a request come from calls that RankScope cannot see, as from a vendor's extension, and
// take the values of freed ones. With an argument, the freed ones themselves are used.
#define _GNU_SOURCE
#include <mpi.h>

#include "direct_function.h"

#define WORLD MPI_COMM_WORLD
#define UNSEEN(name) ((__typeof__(&name))direct_function(mpi_library(), "P" #name))

static const struct link_map* mpi_library(void) {
  const struct link_map* library = _r_debug.r_map;
  while (!strstr(library->l_name, "/libmpi.so") && !strstr(library->l_name, "/libmpich.so"))
    library = library->l_next;
  return library;
}

static void add(void* in, void* inout, int* count, MPI_Datatype* type) { *(int*)inout += *(int*)in; }

int main(int argc, char** argv) {
  int rank, value = 1, sum, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  const int stale = argc > 1;

  // A first use lets the probe do its own allocating, so that the second gets the freed object's memory.
  int reused[3] = {0};
  for (int round = 0; round < (stale ? 1 : 4); round++) {
    MPI_Datatype type, old_type, copy;
    MPI_Type_contiguous(1, MPI_INT, &type);
    old_type = type;
    MPI_Type_free(&type);
    if (stale && argv[1][0] == 't') MPI_Type_dup(old_type, &copy);  // [type]
    UNSEEN(MPI_Type_contiguous)(1, MPI_INT, &type);
    reused[0] |= type == old_type;
    MPI_Type_commit(&type);
    MPI_Bcast(&value, 1, type, 0, WORLD);
    MPI_Type_free(&type);

    MPI_Op op, old_op;
    MPI_Op_create(add, 1, &op);
    old_op = op;
    MPI_Op_free(&op);
    if (stale && argv[1][0] == 'o') MPI_Allreduce(&value, &sum, 1, MPI_INT, old_op, WORLD);  // [operator]
    UNSEEN(MPI_Op_create)(add, 1, &op);
    reused[1] |= op == old_op;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, op, WORLD);
    MPI_Op_free(&op);

    MPI_Comm comm, old_comm;
    MPI_Comm_dup(WORLD, &comm);
    old_comm = comm;
    MPI_Comm_free(&comm);
    UNSEEN(MPI_Comm_dup)(WORLD, &comm);
    reused[2] |= comm == old_comm;
    MPI_Comm_size(comm, &size);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
  }
  if (rank == 0) printf("reused %d %d %d\n", reused[0], reused[1], reused[2]);

  // Without the unseen send, the double would seem to meet the receive of an int.
  double real = 2;
  if (rank == 0) {
    MPI_Request request;
    UNSEEN(MPI_Issend)(&value, 1, MPI_INT, 1, 0, WORLD, &request);
    MPI_Send(&real, 1, MPI_DOUBLE, 1, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&real, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }

  // A request that ends unseen, and whose handle then comes again.
  for (int round = 0; round < 2; round++) {
    int in[2];
    MPI_Request request;
    MPI_Irecv(&in[round], 1, MPI_INT, 1 - rank, 1, WORLD, &request);
    MPI_Send(&value, 1, MPI_INT, 1 - rank, 1, WORLD);
    (round == 0 ? UNSEEN(MPI_Wait) : MPI_Wait)(&request, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
