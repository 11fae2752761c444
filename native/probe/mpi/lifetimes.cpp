#include "probe/mpi/lifetimes.h"

#include "probe/mpi/callbacks.h"
#include "probe/mpi/freed_handles.h"
#include "probe/mpi/misuse.h"

namespace rankscope::probe::mpi {
namespace {

constexpr const char* kNames[kObjectKinds] = {"communicator", "datatype", "operator", "window"};

struct Lifetime {
  uint32_t created_at;
  uint32_t freed_at;
};

struct Unfreed {
  uint32_t count;
  const char* name;
};

Mutex mutex;
Map<Lifetime> lifetimes[kObjectKinds];
Unfreed unfreed[format::kMaxSites];  // By the site that made them.
uint32_t last_site;

Map<Lifetime>& LifetimesOf(ObjectKind kind) { return lifetimes[static_cast<int>(kind)]; }

bool IsNull(ObjectKind kind, uint64_t key) {
  return key == KeyOf(MPI_Comm{}) || key == library.null_keys[static_cast<int>(kind)];
}

}  // namespace

void NoteCreated(ObjectKind kind, uint64_t key, uint32_t site) {
  if (IsNull(kind, key)) return;
  const Lock lock(mutex);
  Lifetime* lifetime = LifetimesOf(kind).Insert(key);
  if (lifetime == nullptr) return;
  // It was freed by a way that the probe does not see.
  if (lifetime->created_at != 0) --unfreed[lifetime->created_at].count;
  *lifetime = {site, 0};
  unfreed[site] = {unfreed[site].count + 1, kNames[static_cast<int>(kind)]};
  last_site = Max(last_site, site);
}

void NoteFreed(ObjectKind kind, uint64_t key, uint32_t site) {
  const Lock lock(mutex);
  Lifetime* lifetime = LifetimesOf(kind).Find(key);
  if (lifetime == nullptr || lifetime->created_at == 0) return;
  --unfreed[lifetime->created_at].count;
  *lifetime = {0, site};
  LearnObjectClass(kind, key);
}

bool CheckUnknownHandle(uint32_t site, ObjectKind kind, uint64_t key) {
  const char* name = kNames[static_cast<int>(kind)];
  if (IsNull(kind, key)) {
    Report(site, {"null-handle", name});
    return false;
  }
  uint32_t freed_at = 0;
  size_t objects = 0;
  {
    const Lock lock(mutex);
    if (const Lifetime* lifetime = LifetimesOf(kind).Find(key)) freed_at = lifetime->freed_at;
    objects = LifetimesOf(kind).size();
  }
  if (freed_at == 0 || !library.usable || IsInAttributeCallback()) return true;
  // Without the lock, since the library takes its own and runs callbacks under it.
  if (IsCertainlyFreed(kind, key, objects)) {
    Report(site, {"freed-handle", name, 0, 0, freed_at});
    return false;
  }
  const Lock lock(mutex);
  LifetimesOf(kind).Find(key)->freed_at = 0;
  return true;
}

void CountUnfreed(uint32_t site, const char* name, int change) {
  const Lock lock(mutex);
  unfreed[site] = {unfreed[site].count + change, name};
  last_site = Max(last_site, site);
}

void ReportLeaks() {
  const Lock lock(mutex);
  for (uint32_t site = 1; site <= last_site; ++site) {
    const auto [count, name] = unfreed[site];
    if (count > 0) RecordMisuse(site, {"leak", name, count});
  }
}

}  // namespace rankscope::probe::mpi
