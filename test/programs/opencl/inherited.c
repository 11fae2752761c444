// Correct. A worker uses and releases its parent's objects, and a callback forks inside another call.
#include <sys/wait.h>
#include <unistd.h>

#include "setup.h"

static pid_t child = -1;

static void use_context(cl_context context) {
  OK(clReleaseMemObject(clCreateBuffer(context, 0, 16, NULL, NULL)));
}

static void fork_worker(cl_mem freed, void* context) {
  if ((child = fork()) == 0) use_context(context);
}

int main(void) {
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_mem buffer = clCreateBuffer(context, 0, 16, NULL, NULL);
  OK(clSetMemObjectDestructorCallback(buffer, fork_worker, context));
  OK(clReleaseMemObject(buffer));
  int status = 0;
  EXPECT(child == 0 || (wait(&status) == child && status == 0));
  OK(clReleaseContext(context));
  // The driver's exit handlers would wait for threads that the child does not have.
  if (child == 0) _exit(0);
  return 0;
}
