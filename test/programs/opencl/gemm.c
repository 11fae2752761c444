#include "setup.h"
// After the OpenCL version has been chosen.
#include <clblast_c.h>

int main(void) {
  enum { N = 8 };
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  float values[N * N];
  for (int i = 0; i < N * N; i++) values[i] = i % 7;
  cl_mem a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem c = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  EXPECT(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, N, N, N, 1, a, 0, N, a,
                      0, N, 0, c, 0, N, &queue, NULL) == CLBlastSuccess);
  float product[N * N];
  OK(clEnqueueReadBuffer(queue, c, CL_TRUE, 0, sizeof product, product, 0, NULL, NULL));
  for (int i = 0; i < N * N; i++) {
    float sum = 0;
    for (int k = 0; k < N; k++) sum += values[i / N * N + k] * values[k * N + i % N];
    EXPECT(product[i] == sum);
  }
  return clReleaseMemObject(a) | clReleaseMemObject(c) | clReleaseCommandQueue(queue) |
         clReleaseContext(context);
}
