// Host memory that changes or ends under a non-blocking command, if there is an argument; else the same done
// right.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 4096 };
static char staging[2][BYTES];
static cl_command_queue queue, other;
static cl_mem memory;
static atomic_int is_done;

static cl_event write_from(const void* host) {
  cl_event event;
  clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, BYTES, host, 0, NULL, &event);  // [write]
  return event;
}

static void wait_for(cl_event event) {
  clWaitForEvents(1, &event);
  clReleaseEvent(event);
}

static void note_done(cl_event event, cl_int status, void* data) { is_done = 1; }

static __attribute__((noinline)) void write_local(int wrong) {
  char local[16] = {0};
  clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, sizeof local, local, 0, NULL, NULL);  // [frame]
  if (!wrong) clFinish(queue);
}

// Each is a way to know that a write has ended.
static void idioms(void) {
  cl_event event = write_from(staging[0]);
  clFlush(queue);
  for (cl_int status = CL_QUEUED; status != CL_COMPLETE;)
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  clReleaseEvent(event);
  staging[0][0]++;

  event = write_from(staging[0]);
  clSetEventCallback(event, CL_COMPLETE, note_done, NULL);
  clFlush(queue);
  while (!is_done) continue;
  clReleaseEvent(event);
  staging[0][0]++;

  event = write_from(staging[0]);
  clEnqueueMarkerWithWaitList(other, 1, &event, NULL);
  clFlush(queue);
  clFinish(other);
  clReleaseEvent(event);
  staging[0][0]++;

  // The reads come after the write, and after each other.
  clReleaseEvent(write_from(staging[0]));
  for (char value = 1; value <= 3; value++) {
    clEnqueueFillBuffer(queue, memory, &value, 1, 0, BYTES, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, BYTES, staging[0], 0, NULL, NULL);
  }
  clFinish(queue);
}

int main(int argc, char** argv) {
  const int wrong = argc > 1;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  other = clCreateCommandQueue(context, device, 0, NULL);
  memory = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);

  // Two staging arrays, of which only the first has been waited for.
  cl_event first = write_from(staging[0]), second = write_from(staging[1]);
  wait_for(first);
  memset(staging[wrong], 1, BYTES);
  wait_for(second);

  char* block = malloc(BYTES);
  clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, BYTES, block, 0, NULL, NULL);  // [read]
  clFinish(wrong ? other : queue);
  block = realloc(block, BYTES);  // [reallocates]
  clFinish(queue);
  free(block);

  write_local(wrong);
  clFinish(queue);

  // The write waits behind the user event until its memory is filled.
  cl_event gate = clCreateUserEvent(context, NULL);
  clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL);
  clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, BYTES, staging[1], 0, NULL, NULL);
  staging[1][0]++;
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);
  clReleaseEvent(gate);

  idioms();
  clReleaseMemObject(memory);
  clReleaseCommandQueue(other);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
