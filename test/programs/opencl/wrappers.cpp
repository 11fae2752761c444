#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

int main() {
  const cl::Context context(CL_DEVICE_TYPE_ALL);           // CONTEXT
  const cl::CommandQueue queue(context);                   // QUEUE
  const cl::Buffer first(context, CL_MEM_READ_ONLY, 16);   // FIRST
  const cl::Buffer second(context, CL_MEM_READ_ONLY, 32);  // SECOND
  cl::Event filled, copied;
  queue.enqueueFillBuffer(first, 1, 0, 16, nullptr, &filled);   // FILLED
  queue.enqueueFillBuffer(second, 2, 0, 32, nullptr, &copied);  // AGAIN
  return queue.finish();
}
