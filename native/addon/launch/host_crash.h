#pragma once

#include <sys/types.h>

// A host that fails, as for want of memory under `ulimit -v`, must cost the recording's end and not the job.
namespace rankscope::launch {

// From now on a fatal signal makes this process wait for the job, and exit with its code. Zero seconds
// stand for no time limit.
void OutlastJobOnCrash(double timeout_seconds);

// The job that a crash waits for, which is the latest.
void NoteSupervisor(pid_t pid);

// Waits for a supervisor to end.
void ReapSupervisor(pid_t pid);

// Replaces the job's own code as the one that a crash exits with.
void SetExitCodeOnCrash(int code);

}  // namespace rankscope::launch
