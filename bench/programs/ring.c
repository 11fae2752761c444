// The job that bench/generated multiplies: halo exchanges round a ring, with the usual collectives.
//
//   mpirun -n RANKS ./ring STEPS [sound|faulty|stuck]
//
// Rank 1 stands for nearly all ranks of a generated recording, so it adds nothing to a sum. Rank 2 is the odd
// one: its values are larger, and it is at fault.

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_OPENCL
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

static void use_device(void) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  clReleaseMemObject(clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL));
  clReleaseContext(context);
}
#endif

enum { COMMON = 1, ODD = 2, HALO = 16 };

static double edge[HALO], from_left[HALO], from_right[HALO];

static void exchange(MPI_Comm grid, int left, int right) {
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(from_left, HALO, MPI_DOUBLE, left, 0, grid, &requests[0]);
  MPI_Irecv(from_right, HALO, MPI_DOUBLE, right, 1, grid, &requests[1]);
  MPI_Isend(edge, HALO, MPI_DOUBLE, right, 0, grid, &requests[2]);
  MPI_Isend(edge, HALO, MPI_DOUBLE, left, 1, grid, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, size, steps = atoi(argv[1]);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int faulty = argc > 2 && strcmp(argv[2], "faulty") == 0;
  const int stuck = argc > 2 && strcmp(argv[2], "stuck") == 0;
  int shape[] = {0, 0}, periodic[] = {1, 1};
  MPI_Dims_create(size, 2, shape);
  MPI_Comm grid;
  MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &grid);
  MPI_Comm_rank(grid, &rank);
  const int left = (rank + size - 1) % size, right = (rank + 1) % size;
#ifdef WITH_OPENCL
  use_device();
#endif
  MPI_Bcast(&steps, 1, MPI_INT, 0, grid);

  double source = 0, total;
  for (int step = 1; step <= steps; step++) {
    for (int cell = 0; cell < HALO; cell++) edge[cell] = sin(step + cell / 3.0) + (rank == ODD ? 5 : 0);
    usleep(rank == ODD ? 2000 : 500);
    exchange(grid, left, right);
    if (rank != COMMON) source = faulty && rank == ODD && step == steps ? NAN : (rank + 1.0) / step;
    MPI_Allreduce(&source, &total, 1, MPI_DOUBLE, MPI_SUM, grid);
  }

  int counts[size], offsets[size];
  for (int other = 0; other < size; other++) counts[other] = 1, offsets[other] = other;
  double firsts[size];
  MPI_Gatherv(edge, 1, MPI_DOUBLE, firsts, counts, offsets, MPI_DOUBLE, 0, grid);
  if (faulty) MPI_Send(&steps, 1, MPI_INT, right, 7, grid);
  if (stuck && rank == ODD) MPI_Recv(&steps, 1, MPI_INT, left, 9, grid, MPI_STATUS_IGNORE);
  MPI_Barrier(grid);
  MPI_Comm_free(&grid);
  MPI_Finalize();
  return 0;
}
