// Each marked line is a mistake that the driver refuses or, for the last ones, happens to survive.
#include "setup.h"

int main(void) {
  const char* source = "kernel void scale(global float* values, local float* spare, float factor) {}";
  cl_device_id device = first_device(), absent;
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &absent, NULL);
  clGetDeviceInfo(device, 0x4000, sizeof absent, &absent, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  clCreateKernel(program, "scael", NULL);  // NAME
  cl_kernel kernel = clCreateKernel(program, "scale", NULL);
  cl_mem buffer = clCreateBuffer(context, 0, 400, NULL, NULL);
  const double wide = 2;
  const float factor = 2;
  const size_t global = 100, local = 16, huge = 1 << 20;
  float values[100];
  clSetKernelArg(kernel, 2, sizeof wide, &wide);  // SIZE
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer) | clSetKernelArg(kernel, 1, 64, NULL));
  OK(clSetKernelArg(kernel, 2, sizeof factor, &factor));
  for (int i = 0; i < 3; i++)
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);  // DIVIDE
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &huge, &huge, 0, NULL, NULL);       // LARGE
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 8, 400, values, 0, NULL, NULL);        // RANGE

  // Held back, so that the driver keeps the objects that are misused below.
  cl_event gate = clCreateUserEvent(context, NULL);
  for (int i = 0; i < 3; i++) OK(clEnqueueFillBuffer(queue, buffer, &factor, 4, 0, 400, 1, &gate, NULL));
  OK(clReleaseMemObject(buffer));
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL);  // STALE_ARGUMENT
  size_t size;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);  // STALE_USE
  clReleaseMemObject(buffer);                                         // TWICE
  _Exit(0);
}
