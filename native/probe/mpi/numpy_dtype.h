#pragma once

#include "probe/core/metadata.h"

namespace rankscope::probe::mpi {

// Adds a dtype of NumPy 1 or 2 as {code}, {base, shape} or {size, fields: [{name, offset, dtype}]}. If it
// cannot be read or is too large, the result is false and the record must be dropped.
bool AddDtype(MetadataRecord& metadata, const char* key, uintptr_t dtype);

}  // namespace rankscope::probe::mpi
