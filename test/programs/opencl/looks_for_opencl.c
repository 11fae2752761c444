// Correct, and not linked to OpenCL. Looks for it again and again, and at last lists its platforms.
#define _GNU_SOURCE
#include <dlfcn.h>

#include "setup.h"

#pragma weak clGetPlatformIDs

static void tell(const char* when) {
  printf("%s: %d %d %d\n", when, clGetPlatformIDs != NULL, dlsym(RTLD_DEFAULT, "clGetPlatformIDs") != NULL,
         dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD) != NULL);
}

int main(void) {
  tell("before");
  for (int i = 0; i < 10; i++) {
    void* loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    EXPECT(dlsym(loader, "clGetPlatformIDs") != NULL && dlsym(loader, "clNoSuchFunction") == NULL);
    dlclose(loader);
  }
  tell("closed");
  __typeof__(clGetPlatformIDs)* list =
      dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL), "clGetPlatformIDs");
  cl_uint count = 0;
  printf("status: %d\n", list(0, NULL, &count));
  tell("open");
  return 0;
}
