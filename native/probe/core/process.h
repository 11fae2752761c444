#pragma once

#include "format/recording.h"
#include "probe/core/basics.h"

namespace rankscope::probe {

struct Process {
  bool recording;
  bool full_capture;
  format::StateFile* state;
  uint64_t ticks_per_millisecond;
  uint64_t budget_bytes;  // This process's share of the job's disk budget.
  const char* root;       // The recording, or on another node the relay's spool.
};

RANKSCOPE_EXPORT extern Process process;

// Starts this process's record the first time. False outside a RankScope job and once recording has stopped.
RANKSCOPE_EXPORT bool StartRecording();

inline bool IsRecording() { return Observe(process.recording); }

RANKSCOPE_EXPORT void ShareBudgetAmong(int processes);

// Improves the length of a tick, which is measured against the time since the start.
void CalibrateClock();

}  // namespace rankscope::probe

// Tells the user why part of the process is not observed. The preloaded library finds it by name.
extern "C" RANKSCOPE_EXPORT void rankscope_report_failure(const char* cause_and_remedy);
