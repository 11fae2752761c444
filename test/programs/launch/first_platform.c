// Fails, as most OpenCL programs do, on a machine with no platform.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

int main(void) {
  cl_platform_id platform;
  return clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS;
}
