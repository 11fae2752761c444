// The awkward ways in which objects come and go.
#include "setup.h"

static void release_other(cl_mem dying, void* other) {
  (void)dying;
  OK(clReleaseMemObject(other));
}

static void built(cl_program program, void* done) {
  (void)program;
  __atomic_store_n((int*)done, 1, __ATOMIC_RELEASE);
}

int main(void) {
  cl_device_id device = first_device(), halves[64];
  const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
  OK(clCreateSubDevices(device, equally, 64, halves, NULL));  // SUB_DEVICE
  OK(clRetainDevice(halves[0]) | clRetainDevice(device) | clReleaseDevice(device));
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);

  for (int size = 1; size <= 50; size++) {
    OK(clReleaseMemObject(clCreateBuffer(context, 0, size, NULL, NULL)));  // REUSED
  }

  cl_program program = clCreateProgramWithSource(context, 1, &kSource, NULL, NULL);  // REGAINED
  int done = 0;
  OK(clBuildProgram(program, 0, NULL, NULL, built, &done));
  while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE)) continue;
  cl_kernel kernel = clCreateKernel(program, "twice", NULL);
  OK(clReleaseProgram(program));
  OK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
  OK(clRetainProgram(program) | clReleaseKernel(kernel));

  cl_program object = clCreateProgramWithSource(context, 1, &kSource, NULL, NULL);
  OK(clCompileProgram(object, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
  OK(clReleaseProgram(clLinkProgram(context, 0, NULL, NULL, 1, &object, NULL, NULL, NULL)));  // LINKED
  OK(clReleaseProgram(object));

  cl_mem whole = clCreateBuffer(context, 0, 4096, NULL, NULL);  // OUTLIVED
  const cl_buffer_region region = {0, 16};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  OK(clReleaseMemObject(whole));
  OK(clReleaseMemObject(part));

  cl_mem first = clCreateBuffer(context, 0, 8, NULL, NULL);
  cl_mem second = clCreateBuffer(context, 0, 8, NULL, NULL);  // IN_CALLBACK
  OK(clSetMemObjectDestructorCallback(first, release_other, second));
  OK(clReleaseMemObject(first));

  cl_mem busy = clCreateBuffer(context, 0, 8, NULL, NULL);  // BUSY
  for (int i = 0; i < 100000; i++) OK(clRetainMemObject(busy) | clReleaseMemObject(busy));
  OK(clRetainMemObject(busy) | clRetainMemObject(busy));
  return clReleaseContext(context);
}
