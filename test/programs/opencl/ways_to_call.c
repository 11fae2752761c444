// Correct. Reaches OpenCL in each way that the dynamic loader offers, and prints what it can learn of that.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>

#include "setup.h"

#pragma weak clFlush
extern cl_int clNoSuchFunction(void) __attribute__((weak));

enum { THREADS = 4 };
static __typeof__(clFinish)* volatile in_data = clFinish;
static pthread_barrier_t start;

static void* list_platforms(void* count) {
  pthread_barrier_wait(&start);
  OK(clGetPlatformIDs(0, NULL, count));
  return NULL;
}

// The first calls race each other, before main.
__attribute__((constructor)) static void race(void) {
  pthread_t threads[THREADS];
  cl_uint counts[THREADS];
  pthread_barrier_init(&start, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, list_platforms, &counts[i]);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

int main(void) {
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  __typeof__(clFinish)* global = dlsym(RTLD_DEFAULT, "clFinish");
  __typeof__(clFinish)* versioned = dlvsym(RTLD_DEFAULT, "clFinish", "OPENCL_1.0");
  __typeof__(clFinish)* in_loader = dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), "clFinish");
  OK(clFinish(queue));  // DIRECT
  OK(in_data(queue));
  OK(global(queue));
  OK(versioned(queue));
  OK(in_loader(queue));
  if (clFlush != NULL) OK(clFlush(queue));
  printf("same: %d %d %d\n", in_data == clFinish, global == clFinish, in_loader == clFinish);
  printf("absent: %d %d\n", clNoSuchFunction == NULL, dlsym(RTLD_DEFAULT, "clInitLayer") == NULL);
  Dl_info info;
  EXPECT(dladdr(in_loader, &info));
  printf("dladdr: %s %s %d\n", info.dli_fname, info.dli_sname, info.dli_saddr == in_loader);
  printf("invalid: %d\n", clGetContextInfo(NULL, CL_CONTEXT_NUM_DEVICES, 0, NULL, NULL));
  OK(clReleaseCommandQueue(queue));
  return clReleaseContext(context);
}
