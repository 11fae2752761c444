#pragma once

#include "probe/core/map.h"

namespace rankscope::probe::mpi {

// What the probe knows of an MPI object. It outlives its handle while a call or a request still uses it.
struct Registered {
  uint64_t key;  // Of its handle, or 0 once that is freed.
  uint32_t references;
  bool permanent;
  Registered* next_unused;
};

// Counts the handles that have been freed. Anything cached from a handle is valid while this is unchanged.
inline uint64_t handle_removals;

inline void NoteHandleRemoval() { __atomic_add_fetch(&handle_removals, 1, __ATOMIC_RELEASE); }

// Finds objects by handle. Their memory is reused but never returned, so a cache of pointers can be read
// without a lock and checked by key. `Object::Dispose()` frees what an object owns.
template <class Object>
class Registry {
 public:
  RANKSCOPE_INLINE Object* Find(uint64_t key) {
    Object* cached = LoadAcquire(cache_[CacheIndex(key)]);
    return cached != nullptr && LoadAcquire(cached->key) == key ? cached : FindUncached(key);
  }

  // Zeroed, with one reference. Null without memory.
  Object* Create() {
    const Lock lock(mutex_);
    auto* object = unused_ == nullptr ? Allocate<Object>() : static_cast<Object*>(unused_);
    if (object == nullptr) return nullptr;
    if (object == unused_) unused_ = object->next_unused;
    *object = Object{};
    object->references = 1;
    return object;
  }

  // Takes over the reference from Create().
  void Add(uint64_t key, Object* object) {
    Remove(key);
    const Lock lock(mutex_);
    StoreRelease(object->key, key);
    if (Object** entry = objects_.Insert(key)) *entry = object;
  }

  void Remove(uint64_t key) {
    Object* object = nullptr;
    {
      const Lock lock(mutex_);
      Object** entry = objects_.Find(key);
      if (entry == nullptr) return;
      object = *entry;
      objects_.Erase(key);
      StoreRelease(object->key, 0);
      NoteHandleRemoval();
    }
    Release(object);
  }

  RANKSCOPE_INLINE static Object* Retain(Object* object) {
    if (object != nullptr && !object->permanent) __atomic_add_fetch(&object->references, 1, __ATOMIC_RELAXED);
    return object;
  }

  RANKSCOPE_INLINE void Release(Object* object) {
    if (object == nullptr || object->permanent) return;
    if (__atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL) == 0) Recycle(object);
  }

 private:
  static constexpr int kCacheBits = 8;

  static size_t CacheIndex(uint64_t key) { return key * kGoldenRatio >> (64 - kCacheBits); }

  __attribute__((noinline, cold)) Object* FindUncached(uint64_t key) {
    const Lock lock(mutex_);
    Object** entry = objects_.Find(key);
    if (entry == nullptr) return nullptr;
    StoreRelease(cache_[CacheIndex(key)], *entry);
    return *entry;
  }

  __attribute__((noinline, cold)) void Recycle(Object* object) {
    object->Dispose();
    const Lock lock(mutex_);
    object->next_unused = unused_;
    unused_ = object;
  }

  Mutex mutex_;
  Map<Object*> objects_;
  Registered* unused_ = nullptr;
  Object* cache_[1 << kCacheBits] = {};
};

}  // namespace rankscope::probe::mpi
