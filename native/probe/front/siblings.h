#pragma once

namespace rankscope::probe {

// Loads one of the probe's other libraries, which lie beside this one. Null if it does not load.
void* OpenSibling(const char* name);

void* FindInCore(const char* name);

// Tells the user why calls were not observed. `sentence` has one %s.
void ReportFailure(const char* sentence, const char* detail);

}  // namespace rankscope::probe
