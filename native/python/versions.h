#pragma once

// Where CPython keeps what a stack is read from: `offsetof` in the headers of each version, for 64-bit Linux
// with the GIL. Each member is named for CPython's own.

#include <cstdint>

namespace rankscope::python {

struct Layout {
  int minor;
  // From 3.13 on, these four say where _Py_DebugOffsets, at the start of _PyRuntime, has the offset.
  struct {
    uint16_t finalizing, interpreters_head;  // In _PyRuntimeState.
    uint16_t next, threads_head;             // In PyInterpreterState.
  } runtime;
  struct {
    uint16_t thread_id;
    uint16_t cframe;  // If not 0, `current_frame` is in the _PyCFrame that this points to.
    uint16_t current_frame;
  } thread;
  struct {
    uint16_t previous, code;
    uint16_t instruction;  // `f_lasti` up to 3.10, then a pointer.
    uint16_t owner;
  } frame;
  struct {
    uint16_t filename, name, firstlineno, linetable, code_adaptive, firsttraceable;
  } code;
  struct {
    uint16_t ascii, compact;  // The sizes of PyASCIIObject and PyCompactUnicodeObject.
  } text;
};

// clang-format off
inline constexpr Layout kLayouts[] = {
    // 3.x  runtime          thread         frame              code                           text
    { 9, {16, 32,  0,  8}, {176,  0, 24}, {24, 32, 104,  0}, {104, 112, 40, 120,   0,   0}, {48, 72}},
    {10, {16, 32,  0,  8}, {176,  0, 24}, {24, 32,  96,  0}, {104, 112, 40, 120,   0,   0}, {48, 72}},
    {11, {24, 40,  0, 16}, {152, 56,  8}, {48, 32,  56, 69}, {112, 120, 72, 136, 184, 168}, {48, 72}},
    {12, {24, 40,  0, 72}, {136, 56,  0}, { 8,  0,  56, 70}, {112, 120, 68, 136, 192, 176}, {40, 56}},
    {13, {32, 40, 64, 72}, {152,  0, 72}, { 8,  0,  56, 70}, {112, 120, 68, 136, 200, 184}, {40, 56}},
    {14, {32, 40, 64, 72}, {152,  0, 72}, { 8,  0,  56, 74}, {112, 120, 68, 136, 208, 192}, {40, 56}},
    {15, {32, 40, 64, 72}, {176,  0, 72}, { 8,  0,  56, 74}, {112, 120, 68, 136, 208, 192}, {40, 56}},
};
// clang-format on

// The same in every version above.
constexpr uintptr_t kObjectType = 8;
constexpr uintptr_t kObjectSize = 16;  // Of bytes, a string or a tuple.
constexpr uintptr_t kBytesData = 32;
constexpr uintptr_t kTextState = 32;
constexpr uintptr_t kThreadNext = 8;
constexpr uintptr_t kTypeName = 24;
constexpr uintptr_t kTypeDealloc = 48;
constexpr uintptr_t kTypeStr = 136;
constexpr uintptr_t kTypeFlags = 168;
constexpr uintptr_t kExceptionArgs = 24;
constexpr uintptr_t kTracebackNext = 16;
constexpr uintptr_t kTracebackFrame = 24;
constexpr uintptr_t kTracebackLasti = 32;
constexpr uintptr_t kTracebackLineno = 36;
constexpr uint64_t kTextSubclassFlag = uint64_t{1} << 28;
constexpr uint64_t kExceptionSubclassFlag = uint64_t{1} << 30;
constexpr uint8_t kOwnedByGenerator = 1;
// From 3.12 on, a frame with this owner or a later one has no code, and marks where C called Python.
constexpr uint8_t kOwnedByInterpreter = 3;
// The low bits of a frame's reference to its code are flags from 3.14 on.
constexpr uintptr_t kReferenceTags = 3;

}  // namespace rankscope::python
