// Prints the seconds that batches of long allreduces take through the library's own entry point, and then
// through the MPI interface. They alternate, so that drift touches both alike.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kBatches = 20, kBytesInBatch = 16 << 20 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int bytes = atoi(argv[2]), count = bytes / (int)sizeof(double);
  double *in = malloc(bytes), *out = malloc(bytes), seconds[2] = {0, 0};
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD);
  if (library == NULL || in == NULL || out == NULL) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  for (int index = 0; index < count; index++) in[index] = out[index] = index;
  __typeof__(&MPI_Allreduce) ways[2] = {dlsym(library, "PMPI_Allreduce"), MPI_Allreduce};
  for (int batch = 0; batch < 2 * kBatches; batch++) {
    const double start = MPI_Wtime();
    for (int call = 0; call < kBytesInBatch / bytes; call++)
      ways[batch % 2](in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    seconds[batch % 2] += MPI_Wtime() - start;
  }
  printf("seconds %g %g\n", seconds[0], seconds[1]);
  free(in);
  free(out);
  return MPI_Finalize();
}
