#pragma once

// What the preloaded library tells the core of the program's calls to libc. Any of these may come from a
// signal handler.

// The assembler names keep the interposed functions apart from libc's declarations, which differ between its
// versions.
#define RANKSCOPE_INTERPOSE(name, declaration) \
  RANKSCOPE_EXPORT declaration __asm__(#name); \
  declaration

namespace rankscope::probe {

struct LibcEvents {
  // An alarm or a timer has been set or cleared. Those of setitimer can be asked about; POSIX timers cannot.
  void (*timers_changed)(bool posix_timer_armed);
  // The calling thread is about to leave by longjmp.
  void (*jumping)();
  // Some memory has been made unreadable.
  void (*pages_protected)();
  // A library has been loaded after another was unloaded.
  void (*library_replaced)();
  // A library has been loaded, and its constructors have yet to run.
  void (*library_loaded)();
  // Around each call that reads or sets the action for SIGTERM.
  void (*before_using_sigterm)();
  void (*after_using_sigterm)();
};

// For the rest of the preloaded library.
void TellOfReplacedLibrary();
void TellOfLoadedLibrary();

// Registers the listener, and calls its `timers_changed` once at the start.
using ListenFunction = void (*)(const LibcEvents*);
constexpr const char* kListenSymbol = "rankscope_listen_to_libc";

}  // namespace rankscope::probe
