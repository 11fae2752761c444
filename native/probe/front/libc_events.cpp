// Interposes a few functions of libc, and passes each call on unchanged. The host cannot learn from the
// kernel that a process has an alarm set, and asking the process with a signal would cut its sleeps short.
// Only dladdr gets another argument, so that its answer stays the same.

#include "probe/front/libc_events.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "probe/core/basics.h"
#include "probe/front/entry_sets.h"

namespace rankscope::probe {
namespace {

// clang-format off
#define RANKSCOPE_PLAIN_FUNCTIONS(F) \
  F(alarm) F(ualarm) F(setitimer) F(mprotect) F(longjmp) F(_longjmp) F(siglongjmp) F(__longjmp_chk) \
  F(sigaction) F(signal) F(__sysv_signal) F(sigset) F(dladdr) F(dladdr1)
// clang-format on

struct {
#define RANKSCOPE_DECLARE(name) void* name;
  RANKSCOPE_PLAIN_FUNCTIONS(RANKSCOPE_DECLARE)
#undef RANKSCOPE_DECLARE
  void* timer_settime;
  void* timer_delete;
} next;

const LibcEvents* listener;

constexpr int kMaxTimers = 64;
uintptr_t armed_timers[kMaxTimers];  // Each is its handle + 1, since a handle may be 0.
bool timers_overflowed;

// Done at the start, since a signal handler must not call the loader.
__attribute__((constructor)) void FindNextFunctions() {
#define RANKSCOPE_FIND(name) next.name = dlsym(RTLD_NEXT, #name);
  RANKSCOPE_PLAIN_FUNCTIONS(RANKSCOPE_FIND)
#undef RANKSCOPE_FIND
}

// Other libraries' constructors run before this library's.
template <class Result, class... Arguments>
Result PassOn(void* const& function, Arguments... arguments) {
  if (function == nullptr) FindNextFunctions();
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `function` is a member of `next`, which is now set.
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

// Before glibc 2.34 these are in librt, which may have been loaded privately, and RTLD_NEXT alone finds the
// versions for an older timer_t.
void* TimerFunction(void*& function, const char* name) {
  if (function == nullptr) function = dlvsym(RTLD_NEXT, name, arch::kTimerVersion);
  if (function == nullptr) function = dlsym(dlopen("librt.so.1", RTLD_LAZY), name);
  return function;
}

void NotifyTimersChanged() {
  const LibcEvents* events = LoadAcquire(listener);
  if (events == nullptr) return;
  bool armed = LoadAcquire(timers_overflowed);
  for (const uintptr_t& timer : armed_timers) armed = armed || LoadAcquire(timer) != 0;
  const int saved_errno = errno;
  events->timers_changed(armed);
  errno = saved_errno;
}

bool Exchange(uintptr_t from, uintptr_t to) {
  for (uintptr_t& timer : armed_timers) {
    uintptr_t expected = from;
    if (__atomic_compare_exchange_n(&timer, &expected, to, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      return true;
  }
  return false;
}

// A timer counts as armed until it is cleared or deleted, since it may run on any clock.
void NoteTimer(timer_t timer, bool armed) {
  const uintptr_t entry = reinterpret_cast<uintptr_t>(timer) + 1;
  Exchange(entry, 0);
  if (armed && !Exchange(0, entry)) StoreRelease(timers_overflowed, true);
  NotifyTimersChanged();
}

template <class Result, class... Arguments>
Result SetTimer(void* const& function, Arguments... arguments) {
  const auto result = PassOn<Result>(function, arguments...);
  NotifyTimersChanged();
  return result;
}

template <class Result, class... Arguments>
Result UseSignal(void* const& function, int number, Arguments... arguments) {
  const LibcEvents* events = number == SIGTERM ? LoadAcquire(listener) : nullptr;
  if (events != nullptr) events->before_using_sigterm();
  const auto result = PassOn<Result>(function, number, arguments...);
  const int saved_errno = errno;
  if (events != nullptr) events->after_using_sigterm();
  errno = saved_errno;
  return result;
}

void Jump(void* const& function, void* target, int value) {
  if (const LibcEvents* events = LoadAcquire(listener)) events->jumping();
  PassOn<void>(function, target, value);
}

// The loader finds no symbol at a redirected function, since that symbol's value is now the entry point. Of
// several names it gives the first.
void RestoreSymbol(void* entry_point, Dl_info& info, const Symbol** symbol_wanted) {
  ForModuleAt(reinterpret_cast<uintptr_t>(RealFunction(entry_point)), [&](const dl_phdr_info& holder) {
    const LoadedModule library(holder);
    bool found = false;
    library.ForEachFunction([&](const Symbol& symbol) {
      if (found || library.AddressOf(symbol) != reinterpret_cast<uintptr_t>(entry_point)) return;
      found = true;
      info.dli_sname = library.NameOf(symbol);
      info.dli_saddr = entry_point;
      if (symbol_wanted != nullptr) *symbol_wanted = &symbol;
    });
  });
}

}  // namespace

void TellOfReplacedLibrary() {
  if (const LibcEvents* events = LoadAcquire(listener)) events->library_replaced();
}

void TellOfLoadedLibrary() {
  if (const LibcEvents* events = LoadAcquire(listener)) events->library_loaded();
}

RANKSCOPE_INTERPOSE(alarm, unsigned Alarm(unsigned seconds)) {
  return SetTimer<unsigned>(next.alarm, seconds);
}

RANKSCOPE_INTERPOSE(ualarm, useconds_t MicroAlarm(useconds_t first, useconds_t interval)) {
  return SetTimer<useconds_t>(next.ualarm, first, interval);
}

RANKSCOPE_INTERPOSE(setitimer, int SetIntervalTimer(int which, const itimerval* value, itimerval* old)) {
  return SetTimer<int>(next.setitimer, which, value, old);
}

RANKSCOPE_INTERPOSE(timer_settime,
                    int SetPosixTimer(timer_t timer, int flags, const itimerspec* value, itimerspec* old)) {
  // Read first, as `old` may be the same.
  const bool arms = value != nullptr && (value->it_value.tv_sec != 0 || value->it_value.tv_nsec != 0);
  const int result =
      PassOn<int>(TimerFunction(next.timer_settime, "timer_settime"), timer, flags, value, old);
  if (result == 0) NoteTimer(timer, arms);
  return result;
}

RANKSCOPE_INTERPOSE(timer_delete, int DeletePosixTimer(timer_t timer)) {
  const int result = PassOn<int>(TimerFunction(next.timer_delete, "timer_delete"), timer);
  if (result == 0) NoteTimer(timer, false);
  return result;
}

RANKSCOPE_INTERPOSE(mprotect, int Protect(void* address, size_t size, int protection)) {
  // An allocator may call this while it sets itself up, and the loader might call that allocator.
  const int result = next.mprotect == nullptr
                         ? static_cast<int>(syscall(SYS_mprotect, address, size, protection))
                         : PassOn<int>(next.mprotect, address, size, protection);
  const LibcEvents* events = LoadAcquire(listener);
  if (events != nullptr && (protection & PROT_READ) == 0) events->pages_protected();
  return result;
}

RANKSCOPE_INTERPOSE(sigaction, int SignalAction(int number, const void* action, void* old)) {
  return UseSignal<int>(next.sigaction, number, action, old);
}

RANKSCOPE_INTERPOSE(signal, void* Signal(int number, void* handler)) {
  return UseSignal<void*>(next.signal, number, handler);
}

// What `signal` means in strict ISO C.
RANKSCOPE_INTERPOSE(__sysv_signal, void* OneShotSignal(int number, void* handler)) {
  return UseSignal<void*>(next.__sysv_signal, number, handler);
}

RANKSCOPE_INTERPOSE(sigset, void* SetSignal(int number, void* handler)) {
  return UseSignal<void*>(next.sigset, number, handler);
}

RANKSCOPE_INTERPOSE(longjmp, void LongJump(void* target, int value)) { Jump(next.longjmp, target, value); }

RANKSCOPE_INTERPOSE(_longjmp, void PlainJump(void* target, int value)) { Jump(next._longjmp, target, value); }

RANKSCOPE_INTERPOSE(siglongjmp, void SignalJump(void* target, int value)) {
  Jump(next.siglongjmp, target, value);
}

RANKSCOPE_INTERPOSE(__longjmp_chk, void CheckedJump(void* target, int value)) {
  Jump(next.__longjmp_chk, target, value);
}

// Programs ask about MPI_Init to learn which library they have, and some then open that file again.
RANKSCOPE_INTERPOSE(dladdr, int Describe(void* address, Dl_info* info)) {
  void* real = RealFunction(address);
  const int found = PassOn<int>(next.dladdr, real, info);
  if (found != 0 && real != address) RestoreSymbol(address, *info, nullptr);
  return found;
}

RANKSCOPE_INTERPOSE(dladdr1, int DescribeMore(void* address, Dl_info* info, const Symbol** more, int what)) {
  void* real = RealFunction(address);
  const int found = PassOn<int>(next.dladdr1, real, info, more, what);
  if (found != 0 && real != address) RestoreSymbol(address, *info, what == RTLD_DL_SYMENT ? more : nullptr);
  return found;
}

extern "C" RANKSCOPE_EXPORT void rankscope_listen_to_libc(const LibcEvents* events) {
  StoreRelease(listener, events);
  NotifyTimersChanged();
}

}  // namespace rankscope::probe
