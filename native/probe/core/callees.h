#pragma once

#include <cstdint>

namespace rankscope::probe {

// The function that the call before a return address reaches through the global offset table, or 0.
uintptr_t ImportCalledBefore(uintptr_t return_address);

}  // namespace rankscope::probe
