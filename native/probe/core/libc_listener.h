#pragma once

namespace rankscope::probe {

// Asks the preloaded library for the program's timers, jumps and page protections. False if it is not
// loaded, as when a job clears LD_PRELOAD and only the OpenCL layer is left.
bool ListenToLibc();

}  // namespace rankscope::probe
