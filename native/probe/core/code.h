#pragma once

#include "probe/core/metadata.h"

namespace rankscope::probe {

// The loaded file that holds an address of code or of static data.
struct Module {
  const char* path;  // Null if there is none, as for the heap or compiled-at-run-time code.
  uintptr_t bias;
  const uint8_t* build_id;
  size_t build_id_size;
};

RANKSCOPE_EXPORT Module ModuleAt(uintptr_t address);

// Adds the fields `module` and `buildId`.
void AddModule(MetadataRecord& metadata, const Module& module);

// Adds {module, buildId, offset}, which names the same address in every process that loads the file.
RANKSCOPE_EXPORT void AddCodeAddress(MetadataRecord& metadata, const char* key, uintptr_t address);

// libc starts the program and its threads.
bool IsInLibc(uintptr_t address);

// In an MPI library, or in its binding for Fortran or C++.
RANKSCOPE_EXPORT bool IsInMpi(uintptr_t address);

bool IsInProbe(uintptr_t address);

const char* ExecutablePath();

}  // namespace rankscope::probe
