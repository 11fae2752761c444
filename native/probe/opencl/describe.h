#pragma once

#include <cstdint>

#include "probe/opencl/driver.h"

// Records an object that the driver has just returned to the program, with the parent and properties that the
// driver reports. Querying the driver, unlike reading the call's arguments, works for every creating
// function.

namespace rankscope::probe::opencl {

// These two do nothing if the object is already recorded.
void Describe(cl_platform_id platform, uint32_t site);
void Describe(cl_device_id device, uint32_t site);

void Describe(cl_context context, uint32_t site);
void Describe(cl_command_queue queue, uint32_t site);
void Describe(cl_mem memory, uint32_t site);
void Describe(cl_sampler sampler, uint32_t site);
void Describe(cl_program program, uint32_t site);
void Describe(cl_kernel kernel, uint32_t site);

void DescribeSvm(const void* address, cl_context context, cl_svm_mem_flags flags, size_t size, uint32_t site);

// Makes no queries, since there may be an event for every command.
void DescribeEvent(cl_event event, const void* queue_or_context, uint32_t site);

}  // namespace rankscope::probe::opencl
