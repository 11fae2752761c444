// Prints the nanoseconds that it takes to enqueue an empty kernel: without an event, then with one that is
// released at once. The queue is held back meanwhile, so that the driver's workers do not compete.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 101, BATCH = 200 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double time_batch(cl_context context, cl_command_queue queue, cl_kernel kernel, int with_event) {
  const size_t items = 1;
  cl_event event, gate = clCreateUserEvent(context, NULL);
  clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
  const double start = now();
  for (int i = 0; i < BATCH; i++) {
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, with_event ? &event : NULL))
      exit(1);
    if (with_event) clReleaseEvent(event);
  }
  const double each = (now() - start) / BATCH;
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);
  clReleaseEvent(gate);
  return each;
}

int main(void) {
  const char* source = "kernel void nothing(void) {}";
  cl_device_id device;
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL);
  if (clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL)) return 1;
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "nothing", NULL);
  for (int with_event = 0; with_event < 2; with_event++) {
    double times[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++)
      times[batch] = time_batch(context, queue, kernel, with_event);
    qsort(times, BATCHES, sizeof *times, ascending);
    printf("%.0f\n", times[BATCHES / 2]);
  }
  return clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseCommandQueue(queue) |
         clReleaseContext(context);
}
