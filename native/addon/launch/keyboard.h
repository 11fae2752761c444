#pragma once

namespace rankscope::launch {

// Makes the present handler of `signal` run only when a process sent it, not when a terminal did: a key
// such as Ctrl-C reaches the job by itself, and what it means is the job's to decide.
void LeaveKeyToJob(int signal);

}  // namespace rankscope::launch
