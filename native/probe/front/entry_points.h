#pragma once

// Shared with the assembler. Each MPI library in a process gets a set of entry points: one for each function
// of the table, in its order, and the rest for functions that the table does not know.

#define RANKSCOPE_SETS 4
// The sets after those are for OpenCL loaders.
#define RANKSCOPE_OPENCL_SETS 4
#define RANKSCOPE_SET_SIZE 1024
#ifdef __aarch64__
#define RANKSCOPE_ENTRY_BYTES 32
#else
#define RANKSCOPE_ENTRY_BYTES 16
#endif
