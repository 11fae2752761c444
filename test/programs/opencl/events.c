// events THREADS COUNT: each thread makes COUNT events, and keeps every hundredth.
#include <pthread.h>

#include "setup.h"

static cl_device_id device;
static cl_context context;
static int count;

static void* enqueue(void* unused) {
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  for (int i = 0; i < count; i++) {
    cl_event event;
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));  // EVENT
    if (i % 100 != 0) OK(clReleaseEvent(event));
  }
  OK(clFinish(queue) | clReleaseCommandQueue(queue));
  return unused;
}

int main(int argc, char** argv) {
  EXPECT(argc == 3);
  pthread_t threads[16];
  const int thread_count = atoi(argv[1]);
  count = atoi(argv[2]);
  device = first_device();
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, enqueue, NULL);
  for (int i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
  OK(clReleaseMemObject(clCreateBuffer(context, 0, 8, NULL, NULL)));  // AFTERWARDS
  return clReleaseContext(context);
}
