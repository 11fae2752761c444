#include "probe/mpi/checked_wrappers.h"

#include "probe/core/code.h"
#include "probe/mpi/array_lengths.h"

namespace rankscope::probe::mpi {
namespace {

// Finding a call's site takes longer than most local calls do, so only the first calls of each get one.
constexpr uint32_t kCallsWithSite = 512;

uint32_t calls_with_site[kFunctionCount];

// A Python module has no declarations to compare, and mpi4py asks for an extent in most of its calls.
bool IsInPythonPackage(uintptr_t address) {
  const char* path = ModuleAt(address).path;
  return path != nullptr && strstr(path, "-packages/") != nullptr;
}

bool NeedsSite(const Intercepted& mpi, Caller caller) {
  uint32_t& calls = calls_with_site[&mpi - intercepted];
  if (LoadAcquire(calls) >= kCallsWithSite) return false;
  __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
  return !IsInPythonPackage(caller.address());
}

}  // namespace

void Deliver(const CallScope& scope, const Verdict& verdict) {
  NoteArrayLength(scope, verdict.length);
  if (verdict.misuse) Report(scope.site().id, *verdict.misuse);
}

int CallLocal(const Intercepted& mpi, Caller caller, const Words& words, LocalCheck check) {
  if (CanCheckLocalCall() && this_thread->active_stack == 0) {
    this_thread->pages.BeginCall();
    const Verdict verdict = check(words);
    if (verdict.misuse || (verdict.length > 0 && NeedsSite(mpi, caller))) {
      const CallScope scope(mpi.function, caller);
      if (scope) Deliver(scope, verdict);
    }
  }
  return CallWith(mpi, words);
}

}  // namespace rankscope::probe::mpi
