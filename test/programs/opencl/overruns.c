// Kernels that reach outside their buffers, unless the second argument is "guarded". Nothing runs until the
// end.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1000, GROUP = 64 };
static cl_command_queue queue;
static int guarded;

static void launch(cl_kernel kernel, size_t global, const size_t* local, cl_event gate) {
  clSetKernelArg(kernel, 2, sizeof guarded, &guarded);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local, 1, &gate, NULL); /* LAUNCH */
}

int main(int argc, char** argv) {
  static char source[4096];
  const char* text = source;
  if (fread(source, 1, sizeof source - 1, fopen(argv[1], "r")) == 0) return 1;
  guarded = argc > 2 && strcmp(argv[2], "guarded") == 0;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel ramp = clCreateKernel(program, "ramp", NULL);
  cl_kernel slope = clCreateKernel(program, "slope", NULL);
  cl_kernel reverse = clCreateKernel(program, "reverse", NULL);
  float result[COUNT];
  cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof result, NULL, NULL); /* Y */
  cl_mem x = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof result, NULL, NULL); /* X */
  cl_event gate = clCreateUserEvent(context, NULL);
  const int count = COUNT;
  const size_t group = GROUP;

  clSetKernelArg(ramp, 0, sizeof y, &y);
  clSetKernelArg(ramp, 1, sizeof count, &count);
  launch(ramp, COUNT, NULL, gate);
  launch(ramp, 3 * COUNT, NULL, gate); /* FLOOD */
  clSetKernelArg(ramp, 0, sizeof x, &x);
  for (int step = 0; step < 2; step++) launch(ramp, 16 * GROUP, &group, gate); /* PADDED */
  clSetKernelArg(slope, 0, sizeof x, &x);
  clSetKernelArg(slope, 1, sizeof y, &y);
  launch(slope, COUNT, NULL, gate);
  clSetKernelArg(reverse, 0, sizeof y, &y);
  clSetKernelArg(reverse, 1, GROUP * sizeof(float), NULL);
  launch(reverse, GROUP, &group, gate);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clEnqueueReadBuffer(queue, x, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL);
  printf("%g\n", result[COUNT - 1]);

  clReleaseEvent(gate);
  clReleaseMemObject(x);
  clReleaseMemObject(y);
  clReleaseKernel(ramp);
  clReleaseKernel(slope);
  clReleaseKernel(reverse);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
