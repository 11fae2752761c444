// Makes a buffer through one loader, and releases it through another, which is asked for no platform. So does
// a library that is handed the objects of a pyopencl with a loader of its own.
#include <dlfcn.h>

#include "setup.h"

#define FIND(loader, name) ((__typeof__(name)*)dlsym(loader, #name))

int main(int argc, char** argv) {
  void* maker = dlopen(argv[1], RTLD_NOW);
  void* user = dlopen(argv[2], RTLD_NOW);
  EXPECT(maker != NULL && user != NULL && maker != user);
  cl_context context = FIND(maker, clCreateContextFromType)(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  cl_mem buffer = FIND(maker, clCreateBuffer)(context, 0, 16, NULL, NULL);
  OK(FIND(user, clReleaseMemObject)(buffer));
  OK(FIND(maker, clReleaseContext)(context));
  return 0;
}
