#pragma once

#include <link.h>

namespace rankscope::probe {

// Call it after each load, with the loader's lock held. `first` describes the program.
void RedirectReleaseImports(const dl_phdr_info& first, bool has_mpi);

}  // namespace rankscope::probe
