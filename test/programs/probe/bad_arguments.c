// Prints what MPI says to each of several mistakes, none of which may trouble the probe.
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf escape;

static void leave_by_jump(MPI_Comm* comm, int* code, ...) { longjmp(escape, 1); }

static void show(int code) {
  int class;
  MPI_Error_class(code, &class);
  printf("%d\n", class);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const MPI_Comm world = MPI_COMM_WORLD;
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  int values[4] = {1, 2, 3, 4};
  void* unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Request request;
  MPI_Status status;
  show(MPI_Send(values, 1, MPI_INT, 99, 0, world));
  show(MPI_Send(values, -1, MPI_INT, 0, 0, world));
  show(MPI_Send(values, 1, MPI_DATATYPE_NULL, 0, 0, world));
  show(MPI_Send(NULL, 1, MPI_INT, 0, 0, world));
  show(MPI_Send(unreadable, 1, MPI_INT, 0, -5, world));
  show(MPI_Send(values, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
  show(MPI_Isend(values, 1, MPI_INT, 99, 0, world, &request));
  show(MPI_Bcast(values, 1, MPI_INT, 99, world));
  show(MPI_Allreduce(values, values + 1, 1, MPI_INT, MPI_OP_NULL, world));
  show(MPI_Allreduce(unreadable, values, 1, MPI_DOUBLE, MPI_BAND, world));
  show(MPI_Waitall(-argc, &request, &status));
  MPI_Irecv(values, 1, MPI_INT, 0, 0, world, &request);
  MPI_Send(values + 2, 2, MPI_INT, 0, 0, world);
  show(MPI_Wait(&request, MPI_STATUS_IGNORE));

  fflush(stdout);
  if (fork() == 0) _exit(MPI_Comm_size(world, values));
  wait(NULL);

  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(leave_by_jump, &handler);
  MPI_Comm_set_errhandler(world, handler);
  if (setjmp(escape) == 0) MPI_Send(values, 1, MPI_INT, 99, 0, world);
  MPI_Barrier(world);
  return MPI_Finalize();
}
