#pragma once

#include "probe/opencl/driver.h"

// Device times need a queue with profiling enabled, so the layer enables it and hides that from the program.

namespace rankscope::probe::opencl {

cl_command_queue CreateProfiledQueue(cl_api_clCreateCommandQueue create, cl_context context,
                                     cl_device_id device, cl_command_queue_properties flags, cl_int* error);
cl_command_queue CreateProfiledQueue(cl_api_clCreateCommandQueueWithProperties create, cl_context context,
                                     cl_device_id device, const cl_queue_properties* properties,
                                     cl_int* error);

// Installs the queries that hide profiling in a loader's target table, so they work after recording has
// stopped.
void HideProfiling(int loader);

// In nanoseconds; negative if the driver does not report it.
struct DeviceTimes {
  int64_t queued;   // From being enqueued to its start.
  int64_t running;  // From its start to its end.
};

DeviceTimes TimesOf(cl_event event);

}  // namespace rankscope::probe::opencl
