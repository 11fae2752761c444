#include "probe/core/buffer_in_use.h"

#include <dlfcn.h>
#include <sched.h>
#include <unwind.h>

#include <cerrno>

#include "probe/core/python.h"
#include "probe/core/sites.h"

namespace rankscope::probe {

// While a function lasts, the return addresses and saved frame pointers above its variables stay as they are.
struct BufferInUse::Frame {
  static constexpr int kMaxWords = 16;

  pthread_t thread;
  uintptr_t code;  // A return address in the function.
  int word_count;
  PathWord words[kMaxWords];
};

namespace {

constexpr const char* kFaults[] = {"freed", "reallocated", "unmapped"};  // By Release.
constexpr Function kRelease{"free", Function::kPlain};
constexpr Function kReturn{"return", Function::kPlain};

RANKSCOPE_RESET_AT_FORK BufferIndex buffers;
RANKSCOPE_RESET_AT_FORK bool is_locked;
bool has_stopped[2];  // For MPI, and for OpenCL.
__thread bool is_busy;

// Any thread may free memory, whatever MPI's thread level. The lock is held for a few stores, and `is_busy`
// keeps a signal handler from waiting for its own thread.
class IndexLock {
 public:
  IndexLock() {
    is_busy = true;
    while (__atomic_exchange_n(&is_locked, true, __ATOMIC_ACQ_REL)) sched_yield();
  }
  ~IndexLock() {
    StoreRelease(is_locked, false);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    is_busy = false;
  }
  IndexLock(const IndexLock&) = delete;
  IndexLock& operator=(const IndexLock&) = delete;
};

BufferInUse*& LineOf(uintptr_t address) {
  return buffers.lines[(address >> BufferIndex::kLineShift) % BufferIndex::kSlots];
}

uint32_t& RegionOf(uintptr_t address) {
  return buffers.regions[(address >> BufferIndex::kRegionShift) % BufferIndex::kSlots];
}

bool IsChecked(BufferRole role) { return !LoadAcquire(has_stopped[role == BufferRole::kHost ? 1 : 0]); }

// Destructors and the interpreter free what they hold, in any order, and MPI may be finalised after them.
bool IsExiting() {
  bool is_in_exit = false;
  const auto visit = [](_Unwind_Context* context, void* found) {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(_Unwind_GetIP(context) - 1), &info);
    if (info.dli_sname != nullptr && strcmp(info.dli_sname, "exit") == 0) *static_cast<bool*>(found) = true;
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &is_in_exit);
  if (is_in_exit) return true;
  uintptr_t is_finalizing = FindPythonSymbol("Py_IsFinalizing");
  if (is_finalizing == 0) is_finalizing = FindPythonSymbol("_Py_IsFinalizing");
  return is_finalizing != 0 && reinterpret_cast<int (*)()>(is_finalizing)() != 0;
}

// The thread may never have made a call, and must not be shown as if it had.
struct Unwinder {
  CallPaths paths;
  PythonPaths python;
  ReadablePages pages;
  Map<bool> reported;
  pthread_t thread;
};

RANKSCOPE_RESET_AT_FORK Mutex unwinder_mutex;
RANKSCOPE_RESET_AT_FORK Unwinder* unwinder;

__attribute__((noinline)) void ReportRelease(BufferFault fault) {
  const Caller caller = RANKSCOPE_CALLER;
  const Lock lock(unwinder_mutex);
  if (unwinder == nullptr && (unwinder = Allocate<Unwinder>()) == nullptr) return;
  if (unwinder->thread != pthread_self()) unwinder->pages.Attach();
  unwinder->thread = pthread_self();
  unwinder->pages.BeginCall();
  unwinder->paths.Find(&kRelease, caller);
  const StackWalk* walk = unwinder->paths.Walk(caller, unwinder->pages);
  if (walk == nullptr) return;
  uint64_t key = fault.site;
  for (int index = 0; index < walk->depth; ++index) key = Mix(key + walk->frames[index].address);
  bool* reported = unwinder->reported.Insert(key | 1);
  if (reported == nullptr || *reported) return;
  *reported = true;
  if (IsExiting()) return;
  fault.place = DeclarePlace(kRelease, *walk, unwinder->python);
  ReportBufferFault(fault);
}

// The walk of the thread's current call. Null on a coroutine's stack, which may lie within the thread's own.
__attribute__((noinline)) const StackWalk* WalkOwnStack(Thread& thread) {
  // On Arm the stack pointer does not lead to the call's return address, so the walk begins here.
  const Caller caller = arch::kHasLinkRegister ? RANKSCOPE_CALLER : Caller{thread.active_stack, 0, 0};
  if (arch::kHasLinkRegister) thread.paths.Find(&kReturn, caller);
  const StackWalk* walk = thread.paths.Walk(caller, thread.pages);
  return walk != nullptr && walk->reaches_libc ? walk : nullptr;
}

// Whether no live frame keeps its return address in this word any longer.
bool IsAbandoned(Thread& thread, const uintptr_t* word) {
  const StackWalk* walk = WalkOwnStack(thread);
  for (int index = 0; walk != nullptr && index < walk->word_count; ++index) {
    if (walk->words[index].address == word) return false;
  }
  return walk != nullptr;
}

}  // namespace

void BufferInUse::Begin(uint32_t site, BufferRole role, uintptr_t address) {
  if (address == 0) return;
  address_ = address;
  site_ = site;
  role_ = role;
  const IndexLock lock;
  link_ = &LineOf(address);
  next_ = *link_;
  if (next_ != nullptr) next_->link_ = &next_;
  StoreRelease(*link_, this);
  StoreRelease(RegionOf(address), RegionOf(address) + 1);
  StoreRelease(buffers.size, buffers.size + 1);
}

void BufferInUse::Unlink() {
  StoreRelease(*link_, next_);
  if (next_ != nullptr) next_->link_ = link_;
  StoreRelease(link_, nullptr);
  StoreRelease(RegionOf(address_), RegionOf(address_) - 1);
  StoreRelease(buffers.size, buffers.size - 1);
}

void BufferInUse::Finish() {
  {
    const IndexLock lock;
    if (link_ != nullptr) Unlink();
  }
  if (frame_ != nullptr) free(frame_);
  frame_ = nullptr;
  address_ = released_at_ = 0;
}

void BufferInUse::FindFrame(Thread& thread) {
  if (thread.active_stack == 0 || address_ < thread.active_stack || !thread.pages.IsOnOwnStack(address_))
    return;
  const StackWalk* walk = WalkOwnStack(thread);
  if (walk == nullptr || (frame_ = Allocate<Frame>()) == nullptr) return;
  frame_->thread = pthread_self();
  const StackWalk::Frame* owner = walk->frames;
  while (owner + 1 != walk->frames + walk->depth && owner[1].stack <= address_) ++owner;
  frame_->code = owner->address;
  // A frame's own return address may lie above its variables, or on Arm below them.
  for (int index = 0; index < walk->word_count && frame_->word_count < Frame::kMaxWords; ++index) {
    const auto place = reinterpret_cast<uintptr_t>(walk->words[index].address);
    if (place >= owner->stack && thread.pages.IsOnOwnStack(place))
      frame_->words[frame_->word_count++] = walk->words[index];
  }
}

void BufferInUse::CompareFrame(Thread& thread, uint32_t seen_at) {
  if (frame_->thread != pthread_self() || !is_live() || !thread.pages.IsOnOwnStack(thread.active_stack))
    return;
  bool has_returned = address_ < thread.active_stack && WalkOwnStack(thread) != nullptr;
  for (int index = 0; index < frame_->word_count; ++index)
    has_returned = has_returned || *frame_->words[index].address != frame_->words[index].value;
  // On Arm the next function may keep its return address elsewhere, and leave the old one as it was.
  if (arch::kHasLinkRegister && !has_returned && frame_->word_count > 0)
    has_returned = IsAbandoned(thread, frame_->words[0].address);
  if (!has_returned) return;
  {
    const IndexLock lock;
    if (link_ != nullptr) Unlink();
  }
  if (IsChecked(role_))
    ReportBufferFault({"returned", site_, role_, DeclarePlace(kReturn, frame_->code), seen_at});
}

void BufferInUse::NoteRelease(uintptr_t start, size_t size, Release how) {
  // What a library frees during a call is its own affair, or the probe's.
  if (is_busy || !IsRecording() || (this_thread != nullptr && this_thread->active_stack != 0)) return;
  constexpr int kMaxFaults = 8;
  constexpr uintptr_t kLine = uintptr_t{1} << BufferIndex::kLineShift;
  BufferFault faults[kMaxFaults];
  int count = 0;
  {
    const IndexLock lock;
    const uintptr_t lines = Min<uintptr_t>(BufferIndex::kSlots, (start % kLine + size - 1) / kLine + 1);
    for (uintptr_t line = 0; line < lines; ++line) {
      for (BufferInUse* buffer = LineOf(start + line * kLine); buffer != nullptr; buffer = buffer->next_) {
        if (buffer->address_ - start >= size) continue;
        buffer->released_at_ = Ticks();
        buffer->Unlink();
        const bool is_new = count == 0 || faults[count - 1].site != buffer->site_;
        if (is_new && count < kMaxFaults && IsChecked(buffer->role_))
          faults[count++] = {kFaults[static_cast<int>(how)], buffer->site_, buffer->role_};
      }
    }
  }
  const int saved_errno = errno;
  is_busy = true;
  for (int index = 0; index < count; ++index) ReportRelease(faults[index]);
  is_busy = false;
  errno = saved_errno;
}

void StopCheckingBuffersInUse(bool of_opencl) { StoreRelease(has_stopped[of_opencl ? 1 : 0], true); }

FindHeapBlockFunction find_heap_block;

void ListenToMemory() {
  static constexpr MemoryListener kListener{&buffers, BufferInUse::NoteRelease};
  const auto listen = reinterpret_cast<ListenToMemoryFunction>(dlsym(RTLD_DEFAULT, kListenToMemorySymbol));
  if (listen != nullptr) StoreRelease(find_heap_block, listen(&kListener));
}

}  // namespace rankscope::probe
