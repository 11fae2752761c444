#include "probe/mpi/groups.h"

#include "probe/mpi/lifetimes.h"

namespace rankscope::probe::mpi {
namespace {

constexpr const char* kGroup = "group";
constexpr Misuse kNullGroup{"null-handle", kGroup};
constexpr int kOwnersSearched = 16;

// Both libraries give out one handle for a communicator's group, however often they are asked, and each of
// those has to be freed.
struct Owner {
  uint32_t site;
  uint32_t count;
  const MPI_Group* variable;
  Owner* earlier;
};

Mutex mutex;
Map<Owner*> owners;  // The latest of each handle.

// Open MPI's constants take a look-up.
uint64_t NullKey() {
  static uint64_t key;
  if (LoadAcquire(key) == 0) StoreRelease(key, KeyOf(MPI_GROUP_NULL));
  return key;
}

uint64_t EmptyKey() {
  static uint64_t key;
  if (LoadAcquire(key) == 0) StoreRelease(key, KeyOf(MPI_GROUP_EMPTY));
  return key;
}

void AddOwner(const MPI_Group* variable, uint32_t site) {
  if (IsNullGroup(*variable) || KeyOf(*variable) == EmptyKey()) return;
  const Lock lock(mutex);
  Owner** latest = owners.Insert(KeyOf(*variable));
  if (latest == nullptr) return;
  if (*latest == nullptr || (*latest)->site != site || (*latest)->variable != variable) {
    auto* owner = Allocate<Owner>();
    if (owner == nullptr) return;
    *owner = {site, 0, variable, *latest};
    *latest = owner;
  }
  ++(*latest)->count;
  CountUnfreed(site, kGroup, 1);
}

// The owner is the one that was given the handle in this variable, or else the latest.
void RemoveOwner(const MPI_Group* variable) {
  const Lock lock(mutex);
  Owner** latest = owners.Find(KeyOf(*variable));
  if (latest == nullptr || *latest == nullptr) return;
  Owner** link = latest;
  for (int searched = 0; *link != nullptr && (*link)->variable != variable && searched < kOwnersSearched;
       ++searched)
    link = &(*link)->earlier;
  if (*link == nullptr || (*link)->variable != variable) link = latest;
  Owner* owner = *link;
  CountUnfreed(owner->site, kGroup, -1);
  if (--owner->count > 0) return;
  *link = owner->earlier;
  free(owner);
  if (*latest == nullptr) owners.Erase(KeyOf(*variable));
}

// Checks ranks that must be in a group and all different.
class DistinctRanks {
 public:
  explicit DistinctRanks(int size) : size_(size), seen_(Allocate<bool>(size + 1)) {}
  ~DistinctRanks() { free(seen_); }
  DistinctRanks(const DistinctRanks&) = delete;
  DistinctRanks& operator=(const DistinctRanks&) = delete;

  std::optional<Misuse> Add(int64_t rank) {
    if (rank < 0 || rank >= size_) return Misuse{"group-rank", "", rank, size_};
    if (seen_ == nullptr) return {};
    if (seen_[rank]) return Misuse{"repeated-rank", "", rank};
    seen_[rank] = true;
    return {};
  }

 private:
  int size_;
  bool* seen_;
};

}  // namespace

bool IsNullGroup(MPI_Group group) { return group == MPI_Group{} || KeyOf(group) == NullKey(); }

int SizeOfGroup(MPI_Group group) {
  if (KeyOf(group) == EmptyKey()) return 0;
  {
    const Lock lock(mutex);
    if (owners.Find(KeyOf(group)) == nullptr) return -1;
  }
  int size = -1;
  library.Group_size(group, &size);
  return size;
}

int MakeGroup(const Intercepted& mpi, Caller caller, const Words& words, LocalCheck check,
              int result_position) {
  if (!CanCheckLocalCall()) return CallWith(mpi, words);
  const CallScope scope(mpi.function, caller);
  if (!scope) return CallWith(mpi, words);
  const auto* variable = words.Get<const MPI_Group*>(result_position);
  RequirePointer(scope, variable, "new group");
  Deliver(scope, check(words));
  const int result = CallWith(mpi, words);
  if (result == MPI_SUCCESS) AddOwner(variable, scope.site().id);
  return result;
}

int FreeGroup(const Intercepted& mpi, Caller caller, const Words& words) {
  const auto* variable = words.Get<const MPI_Group*>(0);
  // The library frees the groups that it has made for itself, which were not counted.
  const bool is_nested =
      this_thread != nullptr && this_thread->active_stack != 0 && IsNestedCall(*this_thread, caller);
  if (variable == nullptr || is_nested || !IsRecording()) return CallWith(mpi, words);
  if (IsNullGroup(*variable))
    return CallLocal(mpi, caller, words, [](const Words&) { return Verdict(kNullGroup); });
  RemoveOwner(variable);
  return CallWith(mpi, words);
}

namespace check {

Verdict OneGroup(const Words& words) { return IsNullGroup(words.Get<MPI_Group>(0)) ? kNullGroup : Verdict{}; }

Verdict TwoGroups(const Words& words) {
  return IsNullGroup(words.Get<MPI_Group>(1)) ? kNullGroup : OneGroup(words);
}

Verdict ListedRanks(const Words& words) {
  const auto group = words.Get<MPI_Group>(0);
  const int count = words.Get<int>(1);
  if (IsNullGroup(group)) return kNullGroup;
  if (count < 0) return Misuse{"negative", "count", count};
  const int size = SizeOfGroup(group);
  Verdict verdict = Verdict::Valid(count);
  if (size < 0) return verdict;
  DistinctRanks ranks(size);
  for (const int rank : Ints(words, 2, count)) {
    verdict.misuse = ranks.Add(rank);
    if (verdict.misuse) break;
  }
  return verdict;
}

Verdict RankRanges(const Words& words) {
  const auto group = words.Get<MPI_Group>(0);
  const int count = words.Get<int>(1);
  if (IsNullGroup(group)) return kNullGroup;
  if (count < 0) return Misuse{"negative", "count", count};
  const int size = SizeOfGroup(group);
  const Ints ranges(words, 2, size < 0 ? 0 : int64_t{3} * count);
  DistinctRanks ranks(Max(size, 0));
  for (const int* range = ranges.begin(); range != ranges.end(); range += 3) {
    const int64_t last = range[1];
    const int stride = range[2];
    if (stride == 0) return Misuse{"zero-stride"};
    for (int64_t rank = range[0]; stride > 0 ? rank <= last : rank >= last; rank += stride) {
      if (const std::optional<Misuse> misuse = ranks.Add(rank)) return *misuse;
    }
  }
  return Verdict::Valid(int64_t{3} * count);
}

Verdict TranslatedRanks(const Words& words) {
  const auto group = words.Get<MPI_Group>(0);
  const int count = words.Get<int>(1);
  if (IsNullGroup(group) || IsNullGroup(words.Get<MPI_Group>(3))) return kNullGroup;
  if (count < 0) return Misuse{"negative", "count", count};
  const int size = SizeOfGroup(group);
  for (const int rank : Ints(words, 2, size < 0 ? 0 : count)) {
    if (rank != MPI_PROC_NULL && (rank < 0 || rank >= size)) return Misuse{"group-rank", "", rank, size};
  }
  return Verdict::Valid(count);
}

}  // namespace check

}  // namespace rankscope::probe::mpi
