#pragma once

#include "probe/opencl/driver.h"

// Under --check-kernels the job's driver is Oclgrind. This makes it usable there, and takes what it reports.

namespace rankscope::probe::opencl {

inline bool checks_kernels;

// Both do nothing without --check-kernels. The second needs the drivers loaded, which a loader does by itself
// before it takes a layer. The first has a redirected loader do it.
void LoadOclgrind(const cl_icd_dispatch& loader);
void SetUpOclgrind(int loader);

bool IsOclgrind(cl_device_id device);

// Moves what Oclgrind has reported since the last call into a string, which the caller frees. Null for
// nothing.
char* TakeOclgrindLog();

}  // namespace rankscope::probe::opencl
