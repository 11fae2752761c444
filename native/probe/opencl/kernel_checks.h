#pragma once

#include "probe/opencl/kernels.h"
#include "probe/opencl/snapshots.h"

// Puts each of Oclgrind's reports down to the launch that caused it. Oclgrind runs commands late, many at a
// time, and calls their callbacks only after the last. So each launch is made to wait for a native kernel,
// which notes whose turn it is.

namespace rankscope::probe::opencl {

// Returns the event that the launch must wait for, which the caller releases; or null if it cannot be
// checked.
cl_event EnqueueLaunchMark(const Kernel& kernel, uint32_t site, const WaitList& wait_list);

// Collects the reports when `launch` is done, in case no other launch follows.
void CollectReportsAfter(cl_event launch);

}  // namespace rankscope::probe::opencl
