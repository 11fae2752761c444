// Linked with --wrap, it lets a program that makes a plain queue the new way run on an OpenCL 1.2 driver.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

cl_command_queue __wrap_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                           const void* properties, cl_int* error) {
  return properties == NULL ? clCreateCommandQueue(context, device, 0, error) : NULL;
}
