// staged FOLDER: goes on to its next stage when a file named 1, 2 or 3 appears in FOLDER.
#include <unistd.h>

#include "setup.h"

static void await(const char* folder, int stage) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%d", folder, stage);
  alarm(180);
  while (access(path, F_OK) != 0) usleep(20000);
}

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem kept = clCreateBuffer(context, CL_MEM_READ_ONLY, 2048, NULL, NULL);  // KEPT
  cl_mem scratch = clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &kSource, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "-DLINK=[x](command:y)", NULL, NULL));
  printf("kept %p\n", (void*)kept);
  fflush(stdout);

  await(argv[1], 1);
  cl_kernel kernel = clCreateKernel(program, "twice", NULL);
  OK(clRetainMemObject(kept) | clReleaseMemObject(scratch) | clReleaseProgram(program));

  await(argv[1], 2);
  enum { EVENTS = 100000 };
  static cl_event events[EVENTS];
  for (int i = 0; i < EVENTS; i++) events[i] = clCreateUserEvent(context, NULL);

  await(argv[1], 3);
  for (int i = 0; i < EVENTS; i++)
    OK(clSetUserEventStatus(events[i], CL_COMPLETE) | clReleaseEvent(events[i]));
  OK(clReleaseKernel(kernel) | clReleaseMemObject(kept) | clReleaseMemObject(kept));
  return clReleaseCommandQueue(queue) | clReleaseContext(context);
}
