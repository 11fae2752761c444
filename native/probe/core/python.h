#pragma once

// The Python interpreter of this process. A thread's frames stand still while it is in a call, so it reads
// them without the GIL.

#include "probe/core/metadata.h"
#include "probe/core/pages.h"
#include "python/frames.h"

namespace rankscope::probe {

// This process's memory, for the readers of python/. Safe in a signal handler. Make a new one for each use.
class CheckedMemory {
 public:
  bool Read(uintptr_t address, void* to, size_t size);

 private:
  static constexpr size_t kRemembered = 16;
  uintptr_t readable_[kRemembered] = {};  // Page numbers, from 1.
};

// Its `layout` is null until FindPython has found an interpreter whose frames can be read.
RANKSCOPE_EXPORT const python::Interpreter& Python();

// Whether there is one. It takes the dynamic loader's lock, and tells the user of a build that it cannot
// read.
bool FindPython();

// Tells the user, once, that the interpreter's frames cannot be read.
void TellOfUnknownPython();

// The address of a symbol that the interpreter exports, or 0.
uintptr_t FindPythonSymbol(const char* name);

// The calling thread's frames. False, with none, if they cannot be read. Safe in a signal handler.
bool ReadPythonStack(python::Stack& stack);

// A hash of the calling thread's frames, in a few loads for each. It checks no pointer, so call it only from
// a native stack on which ReadPythonStack has succeeded.
uint64_t HashPythonStack(uint64_t seed);

// With the file's absolute path. Safe in a signal handler.
void ReadPythonSource(const python::Frame& frame, python::Source& source);

// Adds `file`, `line` and `function` to the open object.
void AddPythonSource(MetadataRecord& metadata, const python::Source& source);

}  // namespace rankscope::probe
