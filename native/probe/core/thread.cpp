#include "probe/core/thread.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "probe/core/crash.h"
#include "probe/core/libc_listener.h"

namespace rankscope::probe {

__thread Thread* this_thread;
RANKSCOPE_RESET_AT_FORK const Thread* expected_thread;
void (*on_unexpected_thread)(const Thread& thread, const Site& site);

namespace {

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Thread* idle_threads;
RANKSCOPE_RESET_AT_FORK const Thread* threads[format::kMaxThreads];
pthread_key_t thread_end_key;

void DetachThread(void* ended) {
  // In a forked child it may be the parent's.
  if (std::exchange(this_thread, nullptr) != ended || !IsRecording()) return;
  auto* thread = static_cast<Thread*>(ended);
  RemoveSignalStack(thread->signal_stack);
  thread->active_stack = 0;
  thread->file->header.current_counter = 0;
  thread->file->header.poll_counter = 0;
  thread->file->header.attribute_callbacks = 0;
  // Invalidates the fast paths, which may point into this thread's stack.
  ForgetReadablePages();
  const Lock lock(mutex);
  thread->next_idle = idle_threads;
  idle_threads = thread;
}

Thread* CreateThread() {
  uint32_t& count = process.state->header.threads;
  if (count == 0 && ListenToLibc()) FindLastingMemory();
  const int error = count == 0 ? pthread_key_create(&thread_end_key, DetachThread) : 0;
  if (error != 0 || count == format::kMaxThreads) {
    StopRecording(error != 0 ? error : EOVERFLOW);
    return nullptr;
  }
  auto* thread = Allocate<Thread>();
  char name[24];
  (void)snprintf(name, sizeof name, "%s%u", format::kThreadPrefix, count);
  constexpr size_t kCapacity = sizeof(format::ThreadFile) + format::kMaxCounters * sizeof(format::Counter);
  if (thread == nullptr || !thread->mapping.Create(name, sizeof(format::ThreadFile), kCapacity)) {
    free(thread);
    return nullptr;
  }
  thread->file = static_cast<format::ThreadFile*>(thread->mapping.address());
  thread->id_base = uint64_t{count} << format::kOrdinalBits;
  thread->channels.Open(count, &thread->file->header.channels);
  thread->message_rows.Open(count);
  StoreRelease(threads[count], thread);
  StoreRelease(count, count + 1);
  return thread;
}

}  // namespace

Thread* AttachThread() {
  if (!StartRecording()) return nullptr;
  const Lock lock(mutex);
  Thread* thread = idle_threads != nullptr ? idle_threads : CreateThread();
  if (thread == nullptr) return nullptr;
  if (thread == idle_threads) idle_threads = thread->next_idle;
  thread->file->header.thread_id = static_cast<int32_t>(syscall(SYS_gettid));
  thread->pages.Attach();
  InstallSignalStack(thread->signal_stack);
  pthread_setspecific(thread_end_key, thread);
  return this_thread = thread;
}

const Thread* ThreadOfCall(uint64_t call_id) {
  return LoadAcquire(threads[(call_id >> format::kOrdinalBits) % format::kMaxThreads]);
}

format::Counter* Thread::CounterFor(uint32_t site, int32_t peer) {
  const uint64_t key = uint64_t{site} << 32 | static_cast<uint32_t>(peer);
  if (format::Counter** known = counter_index.Find(key)) return *known;

  uint32_t& count = file->header.counters;
  // The last rows are reserved for per-site totals, so that counts stay exact with too many peers.
  if (count >= format::kMaxCounters - format::kMaxSites && peer != format::kNoPeer) {
    return CounterFor(site, format::kNoPeer);
  }
  static format::Counter dummy;
  if (!mapping.Reserve(sizeof *file + (count + 1) * sizeof(format::Counter))) return &dummy;
  format::Counter** entry = counter_index.Insert(key);
  if (entry == nullptr) return &dummy;
  *entry = counters() + count;
  (*entry)->site = site;
  (*entry)->peer = peer;
  StoreRelease(count, count + 1);
  return *entry;
}

void* Thread::GrowScratch(size_t size) {
  free(scratch);
  scratch_size = Max<size_t>(2 * size, kPageSize);
  return scratch = Allocate<char>(scratch_size);
}

}  // namespace rankscope::probe
