/* Correct. It passes memory that the processor cannot read, as it cannot read a GPU's. MPI never touches what
   one rank alone broadcasts, or reduces in place. */
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>

int main(int argc, char** argv) {
  double* device = mmap(0, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  double host[2] = {1, 2};
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Ibcast(device, 1000, MPI_DOUBLE, 0, MPI_COMM_SELF, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Bcast(host, 2, MPI_DOUBLE, 0, MPI_COMM_SELF);
  MPI_Allreduce(MPI_IN_PLACE, device, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
  for (int i = 0; i < 5000; i++) MPI_Bcast(device, 1, MPI_DOUBLE, 0, MPI_COMM_SELF);
  MPI_Bcast((void*)8, 1, MPI_DOUBLE, 0, MPI_COMM_SELF);
  MPI_Finalize();
  puts("ok");
}
