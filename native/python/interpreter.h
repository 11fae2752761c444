#pragma once

// The headers of this folder read a Python interpreter's memory, and call nothing in it. They allocate
// nothing, and trust no pointer. They serve the probe and the reader of other processes alike, through a
// `Memory` that has
//
//   bool Read(uintptr_t address, void* to, size_t size);

#include <cstddef>
#include <cstring>

#include "python/versions.h"

namespace rankscope::python {

// 0 if it cannot be read.
template <class Value = uintptr_t, class Memory>
Value Load(Memory& memory, uintptr_t address) {
  Value value{};
  return memory.Read(address, &value, sizeof value) ? value : Value{};
}

struct Range {
  uintptr_t start;
  uintptr_t size;

  bool Holds(uintptr_t address) const { return address - start < size; }
};

struct Interpreter {
  const Layout* layout;  // Null if there is no interpreter, or its frames cannot be read.
  const char* build;     // "CPython", "free-threaded CPython" or "PyPy"; null if there is none.
  uint32_t version;      // As PY_VERSION_HEX, or 0 where that is not known.
  uintptr_t runtime;
  uintptr_t code_type;
  Range evaluator;  // The function that runs Python frames.
  Range own_code;   // All of the interpreter's machine code, or `evaluator` if it is linked into a program.
};

constexpr const char* kEvaluator = "_PyEval_EvalFrameDefault";

// Whether this program or library is an interpreter and nothing else.
inline bool IsInterpreterFile(const char* path) {
  const char* slash = strrchr(path, '/');
  const char* name = slash == nullptr ? path : slash + 1;
  if (strncmp(name, "lib", 3) == 0) name += 3;
  return strncmp(name, "python3", 7) == 0 || strncmp(name, "pypy", 4) == 0 || strcmp(name, "python") == 0;
}

// `find(name)` gives the Range of an exported symbol, or an empty one.
template <class Memory, class Find>
Interpreter FindInterpreter(Memory& memory, Find find) {
  const auto has = [&find](const char* name) { return find(name).start != 0; };
  Interpreter found{};
  found.evaluator = found.own_code = find(kEvaluator);
  if (found.evaluator.start == 0) {
    if (has("PyPy_IsInitialized")) found.build = "PyPy";
    return found;
  }
  const bool free_threaded = has("_Py_DecRefShared");
  found.build = free_threaded ? "free-threaded CPython" : "CPython";
  found.runtime = find("_PyRuntime").start;
  found.code_type = find("PyCode_Type").start;
  // Before 3.11 the version shows only in the functions that it brought.
  constexpr uint32_t kCandidate = 0xc0;
  if (const uintptr_t version = find("Py_Version").start) {
    found.version = Load<uint32_t>(memory, version);
  } else if (has("PyThreadState_GetFrame")) {
    found.version = (has("Py_NewRef") ? 0x030a0000 : 0x03090000) | kCandidate;
  }
  // Before 3.13, a build with Py_TRACE_REFS has longer objects.
  const bool traces_references = found.version < 0x030d0000 && has("_Py_ForgetReference");
  // Layouts still change in alpha and beta releases.
  const bool is_early = (found.version & 0xf0) < kCandidate;
  if (free_threaded || traces_references || is_early || found.runtime == 0 || found.code_type == 0)
    return found;
  for (const Layout& layout : kLayouts) {
    if (found.version >> 16 == 0x300U + layout.minor) found.layout = &layout;
  }
  return found;
}

// The offset that a member of Layout::runtime stands for.
template <class Memory>
uintptr_t RuntimeOffset(Memory& memory, const Interpreter& interpreter, uint16_t member) {
  return interpreter.layout->minor < 13 ? member : Load(memory, interpreter.runtime + member);
}

// Visits each PyThreadState with its thread's pthread_t, the newest sub-interpreter's first. The lists are
// read without their lock, so this is for another process only.
template <class Memory, class Visit>
void ForEachThreadState(Memory& memory, const Interpreter& interpreter, Visit visit) {
  const Layout& layout = *interpreter.layout;
  const auto follow = [&](uintptr_t object, uint16_t member) {
    return Load(memory, object + RuntimeOffset(memory, interpreter, member));
  };
  int steps_left = 1 << 14;
  for (uintptr_t state = follow(interpreter.runtime, layout.runtime.interpreters_head);
       state != 0 && steps_left-- > 0; state = follow(state, layout.runtime.next)) {
    for (uintptr_t thread = follow(state, layout.runtime.threads_head); thread != 0 && steps_left-- > 0;
         thread = Load(memory, thread + kThreadNext)) {
      visit(thread, Load(memory, thread + layout.thread.thread_id));
    }
  }
}

}  // namespace rankscope::python
