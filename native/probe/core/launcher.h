#pragma once

#include "probe/core/metadata.h"

namespace rankscope::probe {

struct Launcher {
  const char* family;  // Null without a launcher.
  int size;
  int rank;
  const char* job;  // The launcher's own name for the job, or empty. It need not be unique.
};

// One launcher may run inside another, so the variables of `likely_family` are tried first.
RANKSCOPE_EXPORT Launcher LauncherFromEnvironment(const char* likely_family = "");

// Adds the object "launch": what tells this process's launch from others, for the host and for the user.
// Call it before MPI_Init, which may close the launcher's socket and change the environment.
RANKSCOPE_EXPORT void DescribeLaunch(MetadataRecord& metadata, const Launcher& launcher);

}  // namespace rankscope::probe
