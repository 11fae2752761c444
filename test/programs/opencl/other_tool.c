// Another tool, which prints each clFinish and passes it on: a layer with -DLAYER, and else a library to
// preload.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define NEXT(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

#ifdef LAYER
static cl_icd_dispatch next, own;

static cl_int finish(cl_command_queue queue) {
  puts("layer");
  return next.clFinish(queue);
}

cl_int clGetLayerInfo(cl_uint query, size_t capacity, void* value, size_t* size) {
  if (query != 0x4240) return CL_INVALID_VALUE;
  *(cl_uint*)value = 100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                   const cl_icd_dispatch** layer) {
  const cl_uint known = sizeof next / sizeof(void*);
  *own_entries = entries < known ? entries : known;
  memcpy(&next, target, *own_entries * sizeof(void*));
  own.clFinish = finish;
  *layer = &own;
  return CL_SUCCESS;
}
#else
cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  return NEXT(clGetPlatformIDs)(capacity, platforms, count);
}

cl_int clFinish(cl_command_queue queue) {
  puts("preloaded");
  return NEXT(clFinish)(queue);
}
#endif
