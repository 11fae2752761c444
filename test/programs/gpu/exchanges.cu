// exchanges [stuck], on two ranks of a CUDA-aware MPI.
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>

enum { N = 1024, SIZE = N * sizeof(int) };

__global__ void fill(int* values, int value) { values[threadIdx.x] = value; }

int main(int argc, char** argv) {
  int rank, *device, *managed, arrived;
  if (cudaMalloc(&device, SIZE) || cudaMallocManaged(&managed, SIZE)) return 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fill<<<1, N>>>(device, 7 + rank);
  fill<<<1, N>>>(managed, 9);
  if (cudaDeviceSynchronize()) return 1;

  if (rank == 0) MPI_Send(device, N, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(device, N, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // MPI never touches what a rank broadcasts to itself.
  MPI_Bcast(managed, N, MPI_INT, 0, MPI_COMM_SELF);
  unsigned char resident;
  if (cudaMemcpy(&arrived, device, sizeof arrived, cudaMemcpyDeviceToHost) || mincore(managed, 1, &resident))
    return 1;
  if (rank == 1) printf("%d arrived, %d pages on the host\n", arrived, resident & 1);

  if (argc > 1) MPI_Recv(device, N, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // HERE
  MPI_Finalize();
}
