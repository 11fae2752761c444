#pragma once

#include "probe/opencl/driver.h"

namespace rankscope::probe::opencl {

void NoteSource(cl_program program);
void NoteBuildBegan(cl_program program, const char* options, uint32_t site);
// Does nothing unless a build is under way.
void NoteBuildEnded(cl_program program, cl_build_status status, uint32_t site);

}  // namespace rankscope::probe::opencl
