/* managed DRIVER: passes managed memory, from a driver that is loaded late, as CUDA's runtime loads it. A
   page that the processor has read is resident. MPI never touches what one rank alone broadcasts, or reduces
   in place. */
#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>

enum { PAGE = 4096, PAGES = 16, SIZE = PAGES * PAGE };

/* Where the search for variables finds them. */
double *bystander, *past_the_end;

static int resident_pages(void* start, size_t size) {
  unsigned char resident[PAGES];
  int count = 0;
  if (mincore(start, size, resident) != 0) return -1;
  for (size_t page = 0; page * PAGE < size; page++) count += resident[page] & 1;
  return count;
}

static void use(double* values) {
  MPI_Request request;
  MPI_Ibcast(values, SIZE / sizeof *values, MPI_DOUBLE, 0, MPI_COMM_SELF, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int i = 0; i < 5000; i++) MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double* host = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  use(host);

  void* driver = dlopen(argv[1], RTLD_NOW);
  int (*allocate)(double**, size_t, unsigned) = dlsym(driver, "cuMemAllocManaged");
  double *values, *small, sum;
  if (allocate(&values, SIZE, 1) || allocate(&bystander, SIZE, 1) || allocate(&small, 64, 1)) return 1;
  past_the_end = small + 8;
  use(values);
  MPI_Bcast(host, 1, MPI_DOUBLE, 0, MPI_COMM_SELF);
  if (rank == 0)
    printf("%d %d %d %d\n", resident_pages(host, SIZE), resident_pages(values, SIZE),
           resident_pages(bystander, SIZE), resident_pages(small, 64));

  values[0] = NAN;
  MPI_Allreduce(rank == 0 ? host : values, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
}
