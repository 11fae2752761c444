// One object of each kind that both PoCL and Oclgrind have. It keeps `leaked`, and so the context.
#include "setup.h"

int main(void) {
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);                         // CONTEXT
  cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);  // QUEUE

  int values[1024];
  for (int i = 0; i < 1024; i++) values[i] = i;
  const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
  cl_mem whole = clCreateBuffer(context, flags, sizeof values, values, NULL);  // WHOLE
  const cl_buffer_region region = {1024, 512};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);  // PART
  cl_mem leaked = clCreateBuffer(context, CL_MEM_WRITE_ONLY, 24, NULL, NULL);              // LEAKED
  OK(clRetainMemObject(leaked));

  const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4};
  cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, NULL);  // IMAGE
  cl_sampler sampler =
      clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL);  // SAMPLER

  cl_program program = clCreateProgramWithSource(context, 1, &kSource, NULL, NULL);  // PROGRAM
  OK(clBuildProgram(program, 0, NULL, "-DNOTE=\"é\"", NULL, NULL));
  cl_kernel twice = clCreateKernel(program, "twice", NULL);  // TWICE
  cl_kernel all[4];
  OK(clCreateKernelsInProgram(program, 4, all, NULL));  // ALL

  const int first[] = {7, 8, 9};
  const size_t items = 4, origin[] = {0, 0, 0}, pixels[] = {8, 2, 1}, rectangle[] = {16, 3, 1};
  cl_event ran, gate = clCreateUserEvent(context, NULL);  // GATE
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clEnqueueWriteBuffer(queue, whole, CL_FALSE, 0, sizeof first, first, 0, NULL, NULL));
  OK(clSetKernelArg(twice, 0, sizeof whole, &whole));
  OK(clEnqueueNDRangeKernel(queue, twice, 1, NULL, &items, NULL, 1, &gate, &ran));  // RAN
  int result[5];
  OK(clEnqueueReadBuffer(queue, whole, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));
  printf("%d %d %d %d %d\n", result[0], result[1], result[2], result[3], result[4]);
  OK(clEnqueueReadBuffer(queue, whole, CL_FALSE, 0, 100, values, 0, NULL, NULL));
  OK(clEnqueueReadBufferRect(queue, whole, CL_TRUE, origin, origin, rectangle, 64, 0, 0, 0, values, 0, NULL,
                             NULL));
  OK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, pixels, 0, 0, values, 0, NULL, NULL));

  cl_int error = 0;
  EXPECT(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 8, NULL, &error) == NULL);
  printf("no host pointer: %d\n", error);
  printf("too long: %d\n", clEnqueueWriteBuffer(queue, whole, CL_TRUE, 0, 1 << 30, first, 0, NULL, NULL));
  printf("no answer wanted: %d\n", clGetPlatformIDs(0, NULL, NULL));
  printf("null handle: %d\n", clReleaseKernel(NULL));

  OK(clFinish(queue));
  OK(clReleaseEvent(ran) | clReleaseEvent(gate));
  OK(clReleaseKernel(all[0]) | clReleaseKernel(all[1]) | clReleaseKernel(twice) | clReleaseProgram(program));
  OK(clReleaseSampler(sampler) | clReleaseMemObject(image));
  OK(clReleaseMemObject(part) | clReleaseMemObject(whole));
  OK(clReleaseCommandQueue(queue) | clReleaseContext(context));
  return 0;
}
