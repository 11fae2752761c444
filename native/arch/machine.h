#pragma once

// What differs between processors, for the one that this is compiled for. Both headers declare the same
// names, and x86_64.h explains them.

#if defined(__x86_64__)
#include "arch/x86_64.h"
#elif defined(__aarch64__)
#include "arch/aarch64.h"
#else
#error RankScope supports x86-64 and 64-bit Arm.
#endif
