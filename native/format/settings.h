#pragma once

#include <sys/utsname.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace rankscope {

// One of RankScope's variables, or null. Open MPI hands a rank on another node only those that begin with
// OMPI_, so the host sets each under that prefix too.
inline const char* Setting(const char* name) {
  if (const char* value = getenv(name)) return value;
  char forwarded[64];
  (void)snprintf(forwarded, sizeof forwarded, "OMPI_%s", name);
  return getenv(forwarded);
}

// Whether the job was started from another machine than this one.
inline bool IsOtherNode() {
  const char* host = Setting("RANKSCOPE_HOST");
  utsname system{};
  return host != nullptr && uname(&system) == 0 && strcmp(system.nodename, host) != 0;
}

}  // namespace rankscope
