#pragma once

#include <pthread.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "arch/machine.h"

// The core is one library, so that the MPI back end and the OpenCL layer of a process share one record.
#define RANKSCOPE_EXPORT __attribute__((visibility("default")))
#define RANKSCOPE_INLINE inline __attribute__((always_inline))

// For a variable that belongs to the process's record and starts as all zeros. A forked child gets a record
// of its own, so there it starts afresh. That also frees a mutex that another thread held at the fork.
#define RANKSCOPE_RESET_AT_FORK __attribute__((section("rankscope_reset")))

// The linker's bounds of that section, in the library that names them.
extern "C" __attribute__((visibility("hidden"))) char reset_begin[] asm("__start_rankscope_reset");
extern "C" __attribute__((visibility("hidden"))) char reset_end[] asm("__stop_rankscope_reset");

namespace rankscope::probe {

// Each library calls it for its own variables.
inline void ResetVariablesAtFork() { memset(reset_begin, 0, reset_end - reset_begin); }

using arch::Ticks;

template <class T>
constexpr T Min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T Max(T a, T b) {
  return a < b ? b : a;
}

// Makes all earlier stores visible to a thread that then loads `field`. Later stores are not seen before it
// either: a reader that finds a ring's count unchanged knows that the slots were not overwritten.
template <class T, class Value>
void StoreRelease(T& field, Value value) {
  __atomic_store_n(&field, static_cast<T>(value), __ATOMIC_RELEASE);
  arch::KeepStoresInOrder();
}

// In no order with other stores.
template <class T, class Value>
void StoreRelaxed(T& field, Value value) {
  __atomic_store_n(&field, static_cast<T>(value), __ATOMIC_RELAXED);
}

template <class T>
T LoadAcquire(const T& field) {
  return __atomic_load_n(&field, __ATOMIC_ACQUIRE);
}

// For a ring's next record. The rings outgrow the first cache, and the MPI library's next atomic instruction
// waits for every store.
template <class Record>
RANKSCOPE_INLINE void PrefetchForWriting(const Record& record) {
  for (size_t offset = 0; offset < sizeof record; offset += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(&record) + offset, 1);
}

// 2^64 over the golden ratio. Its multiples spread evenly over the top bits.
constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// The SplitMix64 finaliser.
constexpr uint64_t Mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

constexpr uint64_t Hash(uint64_t hash, uint64_t value) { return Mix(hash + kGoldenRatio) ^ Mix(~value); }

// Of the text up to its end, or of its first `length` bytes.
inline uint64_t HashText(uint64_t hash, const char* text, size_t length = SIZE_MAX) {
  for (; length > 0 && *text != '\0'; --length, ++text) hash = Hash(hash, static_cast<uint8_t>(*text));
  return hash;
}

// Ends recording in this process, for good. The job goes on, and the host reports `error`.
RANKSCOPE_EXPORT void StopRecording(int error);

// Zeroed memory to release with free(). Without memory, recording stops and the result is null.
RANKSCOPE_EXPORT void* AllocateBytes(size_t count, size_t size);

template <class T>
T* Allocate(size_t count = 1) {
  return static_cast<T*>(AllocateBytes(count, sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
}

class Mutex {
 public:
  void Acquire() { pthread_mutex_lock(&mutex_); }
  void Release() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

class Lock {
 public:
  explicit Lock(Mutex& mutex, bool needed = true) : mutex_(needed ? &mutex : nullptr) {
    if (mutex_ != nullptr) mutex_->Acquire();
  }
  ~Lock() {
    if (mutex_ != nullptr) mutex_->Release();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  Mutex* mutex_;
};

}  // namespace rankscope::probe
