#pragma once

#include <sys/types.h>

// If the host crashes, for example out of memory under `ulimit -v`, the job must still run to its end.
namespace rankscope::launch {

// From now on a fatal signal makes this process wait for the job, and exit with the job's code. A timeout of
// zero means no time limit. `code_for_success` takes the place of the job's 0.
void WaitForJobOnCrash(double timeout_seconds, int code_for_success);

// Names the supervisor that a crash waits for, replacing any earlier one.
void NoteSupervisor(pid_t pid);

// Waits for a supervisor to end.
void ReapSupervisor(pid_t pid);

// Sets the code to exit with after a crash, in place of the job's own.
void SetExitCodeOnCrash(int code);

}  // namespace rankscope::launch
