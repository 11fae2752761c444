// counting MODE [FOLDER]: each launch of `count` adds its step to every element, so a torn copy shows.
// With a folder it launches slowly until a file named 1 appears there.
#include <string.h>
#include <unistd.h>

#include "setup.h"

enum { ITEMS = 16384, LAUNCHES = 20, SIDE = 16 };

static const char* kCounting =
    "typedef struct { float3 place; int total; } cell;\n"
    "kernel void count(global cell* cells, int step, local float* spare) { cells[get_global_id(0)].total += "
    "step; }\n"
    "kernel void paint(write_only image2d_t picture) {\n"
    "  int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "  write_imagef(picture, at, (float4)(at.x / 15.0f, at.y / 15.0f, 0.5f, 1));\n"
    "}\n";

typedef struct {
  cl_float3 place;
  int total;
} cell;

static cell cells[ITEMS];

// All that the program can learn about profiling, which must be the same with and without the layer.
static void print_profiling(cl_command_queue queue, cl_event event) {
  cl_ulong flags = 0, list[8] = {0}, time;
  size_t size = 0;
  OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
  const cl_int status = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
  printf("flags %lu, list %d %zu %lu %lu, times %d\n", flags, status, size, list[0], list[1],
         clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
}

int main(int argc, char** argv) {
  const char* mode = argv[1];
  const int unordered = strcmp(mode, "unordered") == 0, hidden = strcmp(mode, "hidden") == 0;
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  const cl_queue_properties any_order[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_command_queue queue =
      hidden ? clCreateCommandQueue(context, device, 0, NULL)
             : clCreateCommandQueueWithProperties(context, device, unordered ? any_order : NULL, NULL);
  cl_command_queue second = strcmp(mode, "two-queues") == 0
                                ? clCreateCommandQueueWithProperties(context, device, NULL, NULL)
                                : NULL;
  cl_program program = clCreateProgramWithSource(context, 1, &kCounting, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel count = clCreateKernel(program, "count", NULL), paint = clCreateKernel(program, "paint", NULL);
  const cl_mem_flags flags = CL_MEM_COPY_HOST_PTR | (hidden ? CL_MEM_HOST_NO_ACCESS : 0);
  cl_mem buffer = clCreateBuffer(context, flags, sizeof cells, cells, NULL);
  const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  const cl_image_desc shape = {
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
  cl_mem picture = clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &shape, NULL, NULL);
  void* shared = hidden ? NULL : clSVMAlloc(context, CL_MEM_READ_WRITE, 1000, 0);
  void* mapped = strcmp(mode, "mapped") != 0
                     ? NULL
                     : clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 32, 0, NULL, NULL, NULL);

  const size_t items = argc > 2 ? ITEMS / 2 : ITEMS, group = 64, pixels[] = {SIDE, SIDE};
  const int step = 3;
  OK(clSetKernelArg(count, 0, sizeof buffer, &buffer) | clSetKernelArg(count, 1, sizeof step, &step));
  OK(clSetKernelArg(count, 2, 256, NULL) | clSetKernelArg(paint, 0, sizeof picture, &picture));
  OK(clEnqueueNDRangeKernel(queue, paint, 2, NULL, pixels, NULL, 0, NULL, NULL));

  // Nothing can run until all is enqueued, so a copy that blocked would hang the program.
  cl_event gate = clCreateUserEvent(context, NULL), last = gate;
  OK(clRetainEvent(gate));
  for (int launch = 0; launch < LAUNCHES; launch++) {
    cl_event next;
    cl_command_queue turn = second && launch % 2 ? second : queue;
    OK(clEnqueueNDRangeKernel(turn, count, 1, NULL, &items, &group, 1, &last, &next));  // COUNT
    OK(clReleaseEvent(last));
    last = next;
  }
  OK(clSetUserEventStatus(gate, CL_COMPLETE) | clReleaseEvent(gate));
  // PoCL's clFinish waits for callbacks only if it finds a command still in the queue.
  if (hidden) OK(clWaitForEvents(1, &last) | usleep(10000));
  if (second) OK(clFinish(second) | clReleaseCommandQueue(second));
  OK(clFinish(queue));
  print_profiling(queue, last);

  char stop[4096];
  snprintf(stop, sizeof stop, "%s/1", argc > 2 ? argv[2] : "");
  for (alarm(180); argc > 2 && access(stop, F_OK) != 0; usleep(100000)) {
    OK(clEnqueueNDRangeKernel(queue, count, 1, NULL, &items, &group, 0, NULL, NULL) | clFinish(queue));
  }
  if (mapped) OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
  if (!hidden) OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof cells, cells, 0, NULL, NULL));
  printf("total %d\n", cells[0].total);
  OK(clFinish(queue) | clReleaseEvent(last) | clReleaseMemObject(buffer) | clReleaseMemObject(picture));
  if (shared) clSVMFree(context, shared);
  OK(clReleaseKernel(count) | clReleaseKernel(paint) | clReleaseProgram(program));
  return clReleaseCommandQueue(queue) | clReleaseContext(context);
}
