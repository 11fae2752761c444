// retries MODE: calls that fail. The program gets over those marked RETRIED, and no others.
#include <string.h>

#include "setup.h"

static const size_t kHuge = (size_t)1 << 40;
static cl_context context;
static cl_command_queue queue;

static cl_int launch(cl_kernel kernel, size_t global, size_t local) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);  // ONCE_RETRIED
}

static cl_mem allocate(size_t size) { return clCreateBuffer(context, 0, size, NULL, NULL); }  // RETRIED_LATER

int main(int argc, char** argv) {
  cl_device_id device = first_device();
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  if (strcmp(argv[1], "give-up") == 0) {
    cl_mem first = clCreateBuffer(context, 0, kHuge, NULL, NULL);  // FATAL
    cl_mem second = clCreateBuffer(context, 0, 64, NULL, NULL);
    return first == NULL || second == NULL;
  }

  cl_mem buffer = NULL;
  for (size_t size = kHuge; buffer == NULL; size >>= 10)
    buffer = clCreateBuffer(context, 0, size, NULL, NULL);  // RETRIED_SMALLER
  cl_program program = clCreateProgramWithSource(context, 1, &kSource, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel twice = clCreateKernel(program, "twice_fast", NULL);  // RETRIED_ELSEWHERE
  if (twice == NULL) twice = clCreateKernel(program, "twice", NULL);
  cl_kernel nothing = clCreateKernel(program, "nothing", NULL);
  size_t global = 64, local = 1 << 20;
  clEnqueueNDRangeKernel(queue, twice, 1, NULL, &global, NULL, 0, NULL, NULL);  // UNSET
  OK(clSetKernelArg(twice, 0, sizeof buffer, &buffer));
  while (clEnqueueNDRangeKernel(queue, twice, 1, NULL, &global, &local, 0, NULL, NULL))  // RETRIED_GROUPS
    local /= 4;

  // The coarse level of a grid is never computed.
  for (int step = 0; step < 2; step++)
    for (global = 8, local = 16; global <= 16; global *= 2)
      clEnqueueNDRangeKernel(queue, twice, 1, NULL, &global, &local, 0, NULL, NULL);  // COARSE

  if (launch(twice, 64, 48) != CL_SUCCESS) OK(launch(twice, 64, 32));
  launch(twice, 64, 48);
  OK(launch(nothing, 64, 32) | launch(twice, 64, 32));

  // Between the two tries, other work is finished to make room.
  if (allocate(kHuge) == NULL) {
    OK(launch(twice, 64, 32) | clFinish(queue));
    allocate(64);
  }

  int value;
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, kHuge, sizeof value, &value, 0, NULL, NULL);  // OUTSIDE
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
  clCreateBuffer(context, 0, kHuge, NULL, NULL);  // FORGOTTEN
  OK(launch(twice, 64, 32) | clFinish(queue));
  return clCreateBuffer(context, 0, 64, NULL, NULL) == NULL;
}
