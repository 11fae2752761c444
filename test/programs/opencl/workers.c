// Forks children that exec, that do nothing, and that use OpenCL; one of those forks in turn.
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include "setup.h"

static void in_child(void (*work)(void)) {
  if (fork() == 0) {
    work();
    exit(0);
  }
  int status;
  EXPECT(wait(&status) > 0 && status == 0);
}

static void count_platforms(void) {
  cl_uint count;
  OK(clGetPlatformIDs(0, NULL, &count));
}

static void run_true(void) { execlp("true", "true", NULL); }

static void ask_mpi(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void use_opencl(void) {
  count_platforms();
  ask_mpi();
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  clCreateBuffer(context, 0, 0, NULL, NULL);  // HERE
  OK(clReleaseContext(context));
  in_child(count_platforms);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  ask_mpi();
  count_platforms();
  in_child(run_true);
  in_child(ask_mpi);
  in_child(use_opencl);
  count_platforms();
  return MPI_Finalize();
}
