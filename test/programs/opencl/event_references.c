// Correct. Prints the reference count of a command's event before the command can run.
#include "setup.h"

int main(void) {
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  int value = 1;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL);
  cl_event gate = clCreateUserEvent(context, NULL), read;
  OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof value, &value, 1, &gate, &read));
  cl_uint references;
  OK(clGetEventInfo(read, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
  printf("references %u\n", references);
  OK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue));
  OK(clReleaseEvent(gate) | clReleaseEvent(read) | clReleaseMemObject(buffer));
  return clReleaseCommandQueue(queue) | clReleaseContext(context);
}
