// Opens each loader that it is given, makes a context through it, and closes it again.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#define FIND(name) ((__typeof__(name)*)dlsym(loader, #name))

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    void* loader = dlopen(argv[i], RTLD_NOW);
    cl_context context = FIND(clCreateContextFromType)(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);  // HERE
    if (FIND(clReleaseContext)(context) != CL_SUCCESS) return 1;
    dlclose(loader);
  }
  return 0;
}
