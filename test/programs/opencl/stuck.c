// Waits for an event that nobody completes, until an alarm kills it.
#include <unistd.h>

#include "setup.h"

int main(void) {
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_event never = clCreateUserEvent(context, NULL);
  OK(clEnqueueMarkerWithWaitList(queue, 1, &never, NULL));
  alarm(1);
  return clFinish(queue);  // HERE
}
