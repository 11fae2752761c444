#pragma once

// Leads the functions of a library through a set of entry points.
//
// The probe defines no MPI or OpenCL function itself, so the loader binds every name as it would without the
// probe: a function exists where it would, and a call reaches the library that it would. Only then are the
// bound addresses exchanged, in each module that holds one and in the library's symbol table, which is where
// dlsym, lazy binding and later modules get theirs.

#include "probe/front/entry_points.h"
#include "probe/loaded_module.h"

// Where each entry point jumps, by its number.
extern "C" __attribute__((visibility("hidden"))) void* rankscope_targets[];

namespace rankscope::probe {

constexpr int kSetCount = RANKSCOPE_SETS + RANKSCOPE_OPENCL_SETS;
constexpr int kNoSet = -1;

struct RedirectedFunction {
  const char* name;
  uintptr_t real;   // The library's own function: for MPI, its PMPI_X.
  uintptr_t alias;  // Its MPI_X, which is usually the same.
};

struct RedirectedLibrary {
  const char* path;
  const char* back_end;  // For MPI, the file's name, if the library's exports tell it.
  bool called;           // Its set of entry points is then never given to another library.
  bool incomplete;       // Some calls may go past the entry points.
  RedirectedFunction functions[RANKSCOPE_SET_SIZE];
};

// By set.
extern RedirectedLibrary libraries[kSetCount];

struct LibraryKind {
  int first_set;
  int set_count;
  const char* sign;  // A function that each such library has.
};

// Gives a new library a set of its kind. kNoSet if it has one already, none is free, or nothing is recorded.
int TakeSet(const LoadedModule& module, const LibraryKind& kind);

// Leads a function, and its profiling twin if it has one, to the entry point `index` of a set.
void RedirectSymbol(ModuleWriter& writer, int set, int index, Symbol* plain, Symbol* profiling = nullptr);

// Makes every module follow the library's redirected symbols.
void RedirectImports(const LoadedModule& library, int set);

bool IsEntryPoint(uintptr_t address);

// The library's own function for an entry point. Any other address is returned as it is.
void* RealFunction(void* address);

}  // namespace rankscope::probe
