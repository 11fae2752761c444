#pragma once

#include "format/recording.h"
#include "probe/core/call_path.h"
#include "probe/core/channels.h"
#include "probe/core/files.h"
#include "probe/core/map.h"
#include "probe/core/message_rows.h"
#include "probe/core/pages.h"
#include "probe/core/poll_loop.h"
#include "probe/core/python_paths.h"
#include "probe/core/sampler.h"

namespace rankscope::probe {

struct FunctionSites;

// One thread's view of a call site: a function, called through one chain of callers.
struct Site {
  uint32_t id;
  uint64_t calls;
  Sampler sampler;
  format::Counter* last_counter;
  uintptr_t return_address;  // Of the call, past any language binding.
  uint8_t cached_paths;      // Frames that vary in size give a site many stack layouts.
  uint8_t buffers_noted[2];  // By direction, for work that is done on a site's first buffers only.
  bool is_local;             // Its function neither communicates nor waits for another rank.
  // The rest is for site_counts.h.
  bool is_changed;
  uint16_t fast_paths;  // While it has any, `calls` rises without MarkChanged.
  uint32_t later_calls;
  FunctionSites* function;
  Site* next_of_function;
  Site* next_changed;
  uint64_t calls_in_history;
  uint64_t calls_in_metadata;
};

// What a return address is to one intercepted function.
struct ReturnAddressInfo {
  bool passes_call_on;  // It lies in a language binding, the OpenCL loader or another profiling tool.
  bool is_own_call;     // The binding made the call for itself.
  Site* further_paths;  // Takes the new paths through it, once there are too many.
};

// Only its own thread touches it, so nothing here needs a lock. A new thread takes over that of an ended one.
struct RANKSCOPE_EXPORT Thread {
  static constexpr uintptr_t kPageSize = probe::kPageSize;
  static constexpr int kFastPathBits = 8;

  // The totals for a site and peer. Never null, but after a failure it is a dummy.
  format::Counter* CounterFor(uint32_t site, int32_t peer);

  // Whether reading would not fault, during the current call.
  RANKSCOPE_INLINE bool CanRead(const void* address, size_t size) { return pages.CanRead(address, size); }

  RANKSCOPE_INLINE format::Call& NewestCall() const {
    return file->recent_calls[file->header.calls % format::kRecentCalls];
  }

  // At least `size` bytes that last until the next call of this. Null without memory.
  void* Scratch(size_t size) {
    return size <= scratch_size && scratch != nullptr ? scratch : GrowScratch(size);
  }

  format::Counter* counters() const { return reinterpret_cast<format::Counter*>(file + 1); }

  void* GrowScratch(size_t size);

  format::ThreadFile* file;
  uintptr_t active_stack;  // Where the caller of the current call has its stack pointer, or 0.
  uint64_t id_base;
  CallPaths paths;
  PythonPaths python_paths;
  Map<ReturnAddressInfo> return_addresses;
  Map<format::Counter*> counter_index;
  Map<Site*> sites;
  Map<bool> nested_calls;
  Channels channels;
  void* signal_stack;
  void* scratch;
  size_t scratch_size;
  Thread* next_idle;
  MappedFile mapping;
  ReadablePages pages;
  void* fast_paths[1 << kFastPathBits];  // The MPI back end's FastPath objects.
  bool opens_file;                       // It is in MPI_File_open.
  PollLoop poll_loops[PollLoop::kPerThread];
  Map<Site*> sites_by_id;
  Map<FunctionSites*> functions;
  MessageRows message_rows;
};

RANKSCOPE_EXPORT extern __thread Thread* this_thread;

__attribute__((cold)) RANKSCOPE_EXPORT Thread* AttachThread();

// The thread that made a call; null if there is none.
RANKSCOPE_EXPORT const Thread* ThreadOfCall(uint64_t call_id);

// While this is set, any other thread runs `on_unexpected_thread` as its call begins.
RANKSCOPE_EXPORT extern const Thread* expected_thread;
RANKSCOPE_EXPORT extern void (*on_unexpected_thread)(const Thread& thread, const Site& site);

// Null when nothing is being recorded.
RANKSCOPE_INLINE Thread* CurrentThread() {
  Thread* thread = this_thread;
  return thread != nullptr && IsRecording() ? thread : AttachThread();
}

}  // namespace rankscope::probe
