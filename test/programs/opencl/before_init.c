// Uses OpenCL before MPI_Init, in between, and after MPI_Finalize.
#include <mpi.h>

#include "setup.h"

int main(int argc, char** argv) {
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  cl_mem buffer = clCreateBuffer(context, 0, 100 + rank, NULL, NULL);
  MPI_Finalize();
  return clReleaseMemObject(buffer) | clReleaseContext(context);
}
