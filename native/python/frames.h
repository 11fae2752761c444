#pragma once

#include "python/line_table.h"

namespace rankscope::python {

constexpr int kMaxFrames = 128;

struct Frame {
  uintptr_t code;
  int offset;       // Of its instruction, in bytes.
  bool is_entered;  // From C. The frames inside it, up to the next such, share its native frame.
};

// The innermost Python frames of a thread, innermost first.
struct Stack {
  int depth;
  Frame frames[kMaxFrames];
};

template <class Memory>
uintptr_t CurrentFrame(Memory& memory, const Layout& layout, uintptr_t thread_state) {
  const uintptr_t holder =
      layout.thread.cframe == 0 ? thread_state : Load(memory, thread_state + layout.thread.cframe);
  return Load(memory, holder + layout.thread.current_frame);
}

// Adds the frames of a thread that is not running Python code. False if what it found is no stack.
template <class Memory>
bool ReadStack(Memory& memory, const Interpreter& interpreter, uintptr_t thread_state, Stack& stack) {
  const Layout& layout = *interpreter.layout;
  uintptr_t frame = CurrentFrame(memory, layout, thread_state);
  for (int step = 0; frame != 0 && step < 2 * kMaxFrames && stack.depth < kMaxFrames;
       ++step, frame = Load(memory, frame + layout.frame.previous)) {
    const uint8_t owner = layout.minor < 11 ? 0 : Load<uint8_t>(memory, frame + layout.frame.owner);
    if (owner >= kOwnedByInterpreter) {
      if (stack.depth > 0) stack.frames[stack.depth - 1].is_entered = true;
      continue;
    }
    const uintptr_t code = Load(memory, frame + layout.frame.code) & ~kReferenceTags;
    if (Load(memory, code + kObjectType) != interpreter.code_type) return false;
    if (layout.minor < 11) {
      const int last = Load<int>(memory, frame + layout.frame.instruction);
      stack.frames[stack.depth++] = {code, layout.minor == 10 ? 2 * last : last, true};
      continue;
    }
    const auto offset =
        static_cast<int>(Load(memory, frame + layout.frame.instruction) - code - layout.code.code_adaptive);
    // Like a traceback, this leaves out a frame that has not started, such as the one around `__init__`.
    if (owner != kOwnedByGenerator && offset < 2 * Load<int>(memory, code + layout.code.firsttraceable))
      continue;
    // 3.11 has `is_entry` just before `owner`.
    const bool is_entered = layout.minor == 11 && Load<uint8_t>(memory, frame + layout.frame.owner - 1) != 0;
    stack.frames[stack.depth++] = {code, offset, is_entered};
  }
  return true;
}

// A frame as a traceback prints it.
struct Source {
  char file[PATH_MAX];
  char function[256];
  int line;
};

template <class Memory>
void ReadSource(Memory& memory, const Layout& layout, const Frame& frame, Source& source) {
  ReadText(memory, layout, Load(memory, frame.code + layout.code.filename), source.file);
  ReadText(memory, layout, Load(memory, frame.code + layout.code.name), source.function);
  source.line = LineAt(memory, layout, frame.code, frame.offset);
}

// Visits a thread's native and Python frames as one stack, innermost first. `address_of(index)` is a native
// frame's return address. The evaluator's frames give way to the Python frames that they run.
template <class AddressOf, class VisitNative, class VisitPython>
void MergeFrames(const Interpreter& interpreter, const Stack& stack, int native_depth, AddressOf address_of,
                 VisitNative visit_native, VisitPython visit_python) {
  int unmatched = 0;
  for (int index = 0; index < stack.depth; ++index) unmatched += stack.frames[index].is_entered ? 1 : 0;
  for (int index = 0; index < native_depth; ++index)
    unmatched -= interpreter.evaluator.Holds(address_of(index) - 1) ? 1 : 0;
  // A compiler may move parts of the evaluator out of its symbol. The Python frames then stay together.
  const bool together = unmatched > 0;
  const Range& runs_python = together ? interpreter.own_code : interpreter.evaluator;
  int next = 0;
  for (int index = 0; index < native_depth; ++index) {
    if (next == stack.depth || !runs_python.Holds(address_of(index) - 1)) {
      visit_native(index);
      continue;
    }
    do {
      visit_python(stack.frames[next++]);
    } while (next < stack.depth && (together || !stack.frames[next - 1].is_entered));
  }
  while (next < stack.depth) visit_python(stack.frames[next++]);
}

}  // namespace rankscope::python
