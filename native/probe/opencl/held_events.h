#pragma once

// The layer's own references to events, which CL_EVENT_REFERENCE_COUNT does not show to the program. A driver
// may call back after the program's wait has returned, so they can outlast the command.

#include "probe/opencl/driver.h"

namespace rankscope::probe::opencl {

void HoldEvent(cl_event event);
void ReleaseHeldEvent(cl_event event);

// Installs the query that hides them in a loader's target table.
void HideHeldEvents(int loader);

}  // namespace rankscope::probe::opencl
