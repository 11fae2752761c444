#pragma once

namespace rankscope::probe {

// Loads one of the probe's other libraries, which lie beside this one. Null if it does not load.
void* OpenSibling(const char* name);

void* FindInCore(const char* name);

}  // namespace rankscope::probe
