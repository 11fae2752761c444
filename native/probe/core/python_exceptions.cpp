// The interpreter raises the audit event `sys.excepthook` before it prints an uncaught exception, whatever
// hook the script has set. All of this but WatchForExceptions runs under the GIL, and none of it runs Python
// code.

#include "probe/core/python_exceptions.h"

#include <cerrno>

#include "probe/core/code.h"
#include "probe/core/crash.h"
#include "probe/core/python.h"

namespace rankscope::probe {
namespace {

using Object = uintptr_t;
using ToText = Object (*)(Object);
using AuditHook = int (*)(const char*, Object, void*);

struct {
  int (*AddPendingCall)(int (*)(void*), void*);
  int (*AddAuditHook)(AuditHook, void*);
  void (*ClearError)();
  Object (*TupleItem)(Object, intptr_t);
  Object (*CodeOfFrame)(Object);
  void (*Release)(Object);
  Object traceback_type;
} api;

bool is_watching;
Exception exception;
Object raised;
// The type whose `tp_str` is OnText, and what was there before.
Object watched_type;
ToText to_text;

template <class Pointer>
bool Bind(Pointer& pointer, const char* name) {
  const uintptr_t address = FindPythonSymbol(name);
  pointer = reinterpret_cast<Pointer>(address);
  return address != 0;
}

ToText& TextSlotOf(Object type) { return *reinterpret_cast<ToText*>(type + python::kTypeStr); }

void ReadMessage(Object text) {
  CheckedMemory memory;
  exception.is_cut = !python::ReadText(memory, *Python().layout, text, exception.text);
}

// `__str__` may be the script's and do anything. So the probe does not call it, but hears what it returns
// when the exception is printed.
Object OnText(Object self) {
  const ToText original = to_text;
  const bool is_raised = self == raised;
  CheckedMemory memory;
  if (is_raised && python::Load(memory, self + python::kObjectType) == watched_type) {
    TextSlotOf(watched_type) = original;
    watched_type = 0;
  }
  const Object text = original(self);
  if (is_raised && text != 0) {
    const int saved_errno = errno;
    ReadMessage(text);
    NoteException(exception);
    errno = saved_errno;
  }
  return text;
}

// A traceback runs from the outermost frame inwards.
void ReadTraceback(CheckedMemory& memory, Object traceback) {
  const auto next = [&memory](Object entry) { return python::Load(memory, entry + python::kTracebackNext); };
  if (python::Load(memory, traceback + python::kObjectType) != api.traceback_type) traceback = 0;
  int depth = 0;
  for (Object entry = traceback; entry != 0; entry = next(entry)) ++depth;
  exception.depth = Min(depth, Exception::kMaxFrames);
  for (Object entry = traceback; entry != 0; entry = next(entry)) {
    if (--depth >= exception.depth) continue;
    // The traceback keeps the code alive.
    const Object code = api.CodeOfFrame(python::Load(memory, entry + python::kTracebackFrame));
    api.Release(code);
    exception.frames[depth] = {{code, python::Load<int>(memory, entry + python::kTracebackLasti), false},
                               python::Load<int>(memory, entry + python::kTracebackLineno)};
  }
}

void OnUncaught(Object value, Object traceback) {
  // Under other Python frames, C code is printing an error and will go on.
  static python::Stack stack;
  if (!ReadPythonStack(stack) || stack.depth > 0) return;
  CheckedMemory memory;
  const Object type = python::Load(memory, value + python::kObjectType);
  if ((python::Load(memory, type + python::kTypeFlags) & python::kExceptionSubclassFlag) == 0) return;
  clock_gettime(CLOCK_REALTIME, &exception.time);
  exception.type = reinterpret_cast<const char*>(python::Load(memory, type + python::kTypeName));
  exception.ends_process = python::IsInterpreterFile(ExecutablePath());
  // Until it is printed, its text is its only argument.
  const Object arguments = python::Load(memory, value + python::kExceptionArgs);
  ReadMessage(python::Load(memory, arguments + python::kObjectSize) == 1 ? api.TupleItem(arguments, 0) : 0);
  ReadTraceback(memory, traceback);
  NoteException(exception);
  raised = value;
  if (watched_type != 0 || TextSlotOf(type) == nullptr || TextSlotOf(type) == OnText) return;
  watched_type = type;
  to_text = TextSlotOf(type);
  TextSlotOf(type) = OnText;
}

int OnAuditEvent(const char* event, Object arguments, void* /*unused*/) {
  if (strcmp(event, "sys.excepthook") != 0) return 0;
  const int saved_errno = errno;
  CheckedMemory memory;
  // The hook, the type, the exception and its traceback.
  if (python::Load(memory, arguments + python::kObjectSize) == 4)
    OnUncaught(api.TupleItem(arguments, 2), api.TupleItem(arguments, 3));
  errno = saved_errno;
  return 0;
}

int AddHook(void* /*unused*/) {
  if (api.AddAuditHook(OnAuditEvent, nullptr) != 0) api.ClearError();
  return 0;
}

}  // namespace

void WatchForExceptions() {
  if (LoadAcquire(is_watching) || __atomic_exchange_n(&is_watching, true, __ATOMIC_ACQ_REL)) return;
  // A pending call needs no GIL to ask for, and has it when it runs.
  if (Bind(api.AddPendingCall, "Py_AddPendingCall") && Bind(api.AddAuditHook, "PySys_AddAuditHook") &&
      Bind(api.ClearError, "PyErr_Clear") && Bind(api.TupleItem, "PyTuple_GetItem") &&
      Bind(api.CodeOfFrame, "PyFrame_GetCode") && Bind(api.Release, "Py_DecRef") &&
      Bind(api.traceback_type, "PyTraceBack_Type"))
    api.AddPendingCall(AddHook, nullptr);
}

}  // namespace rankscope::probe
