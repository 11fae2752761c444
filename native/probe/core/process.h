#pragma once

#include "format/recording.h"
#include "probe/core/basics.h"
#include "probe/core/budget.h"

namespace rankscope::probe {

struct Process {
  bool recording;
  bool full_capture;
  format::StateFile* state;
  uint64_t ticks_per_millisecond;
  // What this process may take of the disk budget, if that has room.
  uint64_t history_share;
  uint64_t metadata_share;
  bool is_relayed;
  bool uses_mpi;
  // It was forked from a process that uses MPI, and is no rank. Only its OpenCL calls are recorded.
  bool inherits_mpi;
  const char* root;  // The recording, or on another node the relay's spool.
};

RANKSCOPE_EXPORT extern Process process;

// Starts this process's record the first time. False outside a RankScope job and once recording has stopped.
RANKSCOPE_EXPORT bool StartRecording();

// Likewise, and also in a child that has inherited MPI.
RANKSCOPE_EXPORT void StartRecordingOpenCl();

inline bool IsRecording() { return LoadAcquire(process.recording); }

// Improves the length of a tick, which is measured against the time since the start.
void CalibrateClock();

}  // namespace rankscope::probe

// Tells the user why part of the process is not observed. The preloaded library finds it by name.
extern "C" RANKSCOPE_EXPORT void rankscope_report_failure(const char* cause_and_remedy);
