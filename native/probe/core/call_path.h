#pragma once

// The chain of callers of an intercepted call, and how a later call is found to have the same one.
//
// A walk of the stack notes each word that it reads. Where a word lies follows from the words before it, so a
// call that has the same stack pointer and finds the same words came the same way.

#include "probe/core/frame_rules.h"
#include "probe/core/map.h"
#include "probe/core/pages.h"

namespace rankscope::probe {

struct Site;

using arch::Caller;

struct PathWord {
  const uintptr_t* address;
  uintptr_t value;
};

// Followed by `size` PathWords.
struct CallPath {
  Site* site;  // Null for a call that a language binding made for itself.
  uint32_t size;
  bool needs_python;  // It has no site of its own: see python_paths.h.
  uint64_t key = 0;   // Of its function, stack pointer and return address.
  // Guesses, which save a busy loop the look-ups: what came next, and the MPI back end's FastPath, last time.
  mutable const CallPath* next = nullptr;
  mutable void* fast_path = nullptr;

  RANKSCOPE_INLINE const PathWord* words() const { return reinterpret_cast<const PathWord*>(this + 1); }
};

// The last walk of a thread's stack.
struct StackWalk {
  static constexpr int kMaxFrames = 256;
  static constexpr int kMaxWords = 3 * kMaxFrames + 1;

  enum End : uint8_t { kWhole, kTooDeep, kNoUnwindTable };

  struct Frame {
    uintptr_t address;  // A return address.
    uintptr_t stack;    // Where its variables begin.
    int words;          // How many words it took to get here.
  };

  End end;
  bool can_recheck;   // All of its words stay readable.
  bool reaches_libc;  // It ends where libc began the thread, so it is not that of a coroutine.
  int depth;
  int word_count;
  Frame frames[kMaxFrames];  // Innermost first, without those that start a program or thread.
  PathWord words[kMaxWords];
};

// One for each thread.
class RANKSCOPE_EXPORT CallPaths {
 public:
  // Null for a path that is not cached. `function` is any address that stands for the intercepted function.
  RANKSCOPE_INLINE const CallPath* Find(const void* function, Caller caller) {
    frame_pointer_ = caller.frame_pointer;
    const uint64_t key = KeyOf(caller.stack, caller.address()) + reinterpret_cast<uintptr_t>(function);
    const CallPath* path = expected_;
    if (__builtin_expect(path == nullptr || path->key != key || !Repeats(*path, caller), false)) {
      path = Search(key);
      if (path == nullptr) return nullptr;
    }
    expected_ = path->next;
    return last_ = path;
  }

  // Whether a call with the stack pointer and return address of one that took `path` has come the same way.
  RANKSCOPE_INLINE bool Repeats(const CallPath& path, Caller caller) {
    frame_pointer_ = caller.frame_pointer;
    // In order, since a word may be read only once those before it have matched.
    for (const PathWord* word = path.words(); word != path.words() + path.size; ++word) {
      if (*word->address != word->value) return false;
    }
    return true;
  }

  // Call it after Find has failed. Null without memory.
  const StackWalk* Walk(Caller caller, ReadablePages& pages);

  // Lets Find recognise the path of the last walk. Null if it does not.
  const CallPath* Cache(Site* site, bool needs_python = false);

 private:
  struct Code {
    FrameRule rule;
    bool starts_thread;
  };

  RANKSCOPE_INLINE static uint64_t KeyOf(uintptr_t place, uintptr_t value) {
    return (place * 0xbf58476d1ce4e5b9) ^ (value * kGoldenRatio);
  }

  const CallPath* Search(uint64_t key);
  Code CodeAt(uintptr_t return_address);

  uintptr_t frame_pointer_;  // Here the caller's register has an address, like the other words.
  const CallPath* last_;
  const CallPath* expected_;
  Map<const CallPath*> paths_;
  uint64_t missing_call_key_;
  uint64_t missing_key_;
  Map<Code> code_;
  uint64_t code_unloads_;  // The value of `unloads` for which `code_` holds.
  size_t cached_bytes_;
  StackWalk* walk_;
};

// Counts the times that a library may have taken the addresses of an unloaded one.
extern uintptr_t unloads;

}  // namespace rankscope::probe
