/* Correct. A library keeps a private copy of each communicator in an attribute, as PETSc does, and its
   callbacks communicate. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int total;

static int copy(MPI_Comm comm, int key, void* extra, void* in, void* out, int* copied) {
  MPI_Comm* inner = malloc(sizeof *inner);
  MPI_Comm_dup(*(MPI_Comm*)in, inner);
  *(MPI_Comm**)out = inner;
  *copied = 1;
  return MPI_SUCCESS;
}

static int delete (MPI_Comm comm, int key, void* inner, void* extra) {
  int size, sum = 0;
  MPI_Comm_size(comm, &size);
  /* More calls than the probe holds as recent. */
  for (int i = 0; i < 300; i++) MPI_Allreduce(&size, &sum, 1, MPI_INT, MPI_SUM, *(MPI_Comm*)inner); /* HERE */
  total += sum;
  return MPI_Comm_free(inner);
}

int main(int argc, char** argv) {
  int key, rank;
  MPI_Comm inner, last, first, second;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_create_keyval(copy, delete, &key, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &inner);
  MPI_Comm_dup(MPI_COMM_WORLD, &last);
  MPI_Comm_dup(MPI_COMM_WORLD, &first);
  MPI_Comm_set_attr(first, key, &inner);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, &last);
  MPI_Comm_dup(first, &second);
  MPI_Comm_free(&first);
  MPI_Comm_free(&second);
  MPI_Finalize();
  if (rank == 0) printf("total %d\n", total);
}
