// Non-blocking writes whose source is filled only after they are enqueued. Write N sends 10N + 1 to 10N + 4.
#include <string.h>

#include "setup.h"

enum { BYTES = 4 };
static cl_context context;
static cl_command_queue queue;

static void fill(unsigned char* bytes, int write) {
  for (int i = 0; i < BYTES; i++) bytes[i] = 10 * write + i + 1;
}

static cl_mem source_of(int write) {
  unsigned char bytes[BYTES];
  fill(bytes, write);
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, bytes, NULL);
}

static void send(cl_mem buffer, int write, const void* stage, cl_event after) {
  OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, BYTES * write, BYTES, stage, after != NULL,
                          after ? &after : NULL, NULL));
}

// Keeps the queue busy, with no user event, so that what follows is still to come when it is enqueued.
static void delay(cl_kernel spin) { OK(clEnqueueTask(queue, spin, 0, NULL, NULL)); }

int main(void) {
  const char* source = "kernel void spin(void) { for (volatile int i = 0; i < 20000000; i++); }";
  cl_device_id device = first_device();
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel spin = clCreateKernel(program, "spin", NULL);
  unsigned char stage[4 * BYTES] = {0}, all[9 * BYTES] = {0};
  cl_mem target = clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY, sizeof all, NULL, NULL);
  const size_t corner[3] = {0, 0, 0}, second_row[3] = {0, 1, 0}, row[3] = {BYTES, 1, 1}, pixel[3] = {1, 1, 1};

  // By the program, before it sets an event. It reuses the source as soon as it may.
  cl_event gate = clCreateUserEvent(context, NULL);
  send(target, 0, stage, gate);
  fill(stage, 0);
  OK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue));
  memset(stage, 99, sizeof stage);

  // By reads that share one staging area.
  delay(spin);
  for (int write = 1; write <= 2; write++) {
    OK(clEnqueueReadBuffer(queue, source_of(write), CL_FALSE, 0, BYTES, stage, 0, NULL, NULL));
    send(target, write, stage, NULL);
  }
  OK(clFinish(queue));

  delay(spin);
  OK(clEnqueueReadBufferRect(queue, source_of(3), CL_FALSE, corner, second_row, row, 0, 0, 2 * BYTES, 0,
                             stage, 0, NULL, NULL));
  send(target, 3, stage + 2 * BYTES, NULL);
  OK(clFinish(queue));

  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 1, 1};
  unsigned char bytes[BYTES];
  fill(bytes, 4);
  cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, bytes, NULL);
  delay(spin);
  OK(clEnqueueReadImage(queue, image, CL_FALSE, corner, pixel, 0, 0, stage, 0, NULL, NULL));
  send(target, 4, stage, NULL);
  OK(clFinish(queue));

  cl_mem mapped = source_of(0);
  delay(spin);
  OK(clEnqueueCopyBuffer(queue, source_of(5), mapped, 0, 0, BYTES, 0, NULL, NULL));
  void* window = clEnqueueMapBuffer(queue, mapped, CL_FALSE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
  send(target, 5, window, NULL);
  OK(clFinish(queue));

  void* shared = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
  fill(bytes, 6);
  delay(spin);
  OK(clEnqueueSVMMemFill(queue, shared, bytes, BYTES, BYTES, 0, NULL, NULL));
  send(target, 6, shared, NULL);
  OK(clFinish(queue));
  clSVMFree(context, shared);

  // A source that is ready, and a later write to the same place from another queue.
  cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
  cl_event sent;
  fill(stage, 7);
  delay(spin);
  OK(clEnqueueWriteBuffer(queue, target, CL_FALSE, 7 * BYTES, BYTES, stage, 0, NULL, &sent));
  OK(clEnqueueFillBuffer(other, target, bytes, 1, 7 * BYTES, BYTES, 1, &sent, NULL));
  OK(clFinish(queue) | clFinish(other));

  // The same with a source that is not ready: nothing can tell what it sent.
  gate = clCreateUserEvent(context, NULL);
  OK(clEnqueueWriteBuffer(queue, target, CL_FALSE, 8 * BYTES, BYTES, stage, 1, &gate, &sent));
  OK(clEnqueueFillBuffer(other, target, bytes, 1, 8 * BYTES, BYTES, 1, &sent, NULL));
  fill(stage, 8);
  OK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue) | clFinish(other));

  cl_mem readable = clCreateBuffer(context, 0, sizeof all, NULL, NULL);
  OK(clEnqueueCopyBuffer(queue, target, readable, 0, 0, sizeof all, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(queue, readable, CL_TRUE, 0, sizeof all, all, 0, NULL, NULL));
  for (int i = 0; i < 7 * BYTES; i++) printf("%d ", all[i]);

  // A write that is cancelled sends nothing.
  gate = clCreateUserEvent(context, NULL);
  OK(clEnqueueWriteBuffer(queue, target, CL_FALSE, 0, BYTES, stage, 1, &gate, &sent));
  OK(clSetUserEventStatus(gate, -1));
  return 0;
}
