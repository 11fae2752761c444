// All buffers come from one helper, and rank 0 makes more of them, in another order. u holds 1 and v holds 2.
#include <mpi.h>

#include "setup.h"

static cl_context context;

static cl_mem make(int value) {
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL);
}

int main(int argc, char** argv) {
  const char* source =
      "kernel void relax(global int* u, global int* v) {}\nkernel void edge(global int* side) {}";
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  cl_device_id device = first_device();
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel relax = clCreateKernel(program, "relax", NULL), edge = clCreateKernel(program, "edge", NULL);
  cl_mem u, v;
  if (rank == 0) {
    cl_mem extra = make(9);
    v = make(2);
    u = make(1);
    OK(clSetKernelArg(edge, 0, sizeof extra, &extra) | clEnqueueTask(queue, edge, 0, NULL, NULL));
    OK(clSetKernelArg(edge, 0, sizeof v, &v) | clEnqueueTask(queue, edge, 0, NULL, NULL));
  } else {
    u = make(1);
    v = make(2);
  }
  OK(clSetKernelArg(relax, 0, sizeof u, &u) | clSetKernelArg(relax, 1, sizeof v, &v));
  OK(clEnqueueTask(queue, relax, 0, NULL, NULL) | clFinish(queue));
  return MPI_Finalize();
}
