#include "probe/mpi/communicators.h"

#include <initializer_list>

#include "probe/core/metadata.h"
#include "probe/mpi/world_group.h"

namespace rankscope::probe::mpi {

Registry<Communicator> communicators;

namespace {

IntList NewList(int size) {
  int* items = Allocate<int>(size);
  return {items == nullptr ? 0 : size, items};
}

IntList Copy(const IntList& list) {
  const IntList copy = NewList(list.size);
  for (int index = 0; index < copy.size; ++index) copy.items[index] = list.items[index];
  return copy;
}

IntList WorldRanks(MPI_Comm handle, decltype(library.Comm_group) get_group) {
  MPI_Group group{};
  get_group(handle, &group);
  const IntList world = WorldRanksOf(group);
  library.Group_free(&group);
  return world;
}

void ReadGrid(MPI_Comm handle, Communicator& communicator) {
  int dimensions = 0;
  library.Cartdim_get(handle, &dimensions);
  communicator.cartesian_dimensions = NewList(dimensions);
  const IntList neighbours = communicator.sources = NewList(2 * dimensions);
  if (dimensions == 0 || neighbours.size == 0 || communicator.cartesian_dimensions.size == 0) return;
  // The periods and coordinates are not wanted; they land where the neighbours then go.
  library.Cart_get(handle, dimensions, communicator.cartesian_dimensions.items, neighbours.items,
                   neighbours.items + dimensions);
  int* pair = neighbours.items;
  for (int axis = 0; axis < dimensions; ++axis, pair += 2)
    library.Cart_shift(handle, axis, 1, pair, pair + 1);
}

void ReadDistributedGraph(MPI_Comm handle, Communicator& communicator) {
  int in = 0;
  int out = 0;
  int weighted = 0;
  library.Dist_graph_neighbors_count(handle, &in, &out, &weighted);
  const IntList sources = communicator.sources = NewList(in);
  const IntList destinations = communicator.destinations = NewList(out);
  const IntList weights = NewList(in + out);
  if (sources.size + destinations.size == in + out && weights.size == in + out && in + out > 0) {
    library.Dist_graph_neighbors(handle, in, sources.items, weights.items, out, destinations.items,
                                 weights.items + in);
  }
  free(weights.items);
}

void ReadTopology(MPI_Comm handle, Communicator& communicator) {
  library.Topo_test(handle, &communicator.topology);
  const int topology = communicator.topology;
  if (topology == MPI_CART) {
    ReadGrid(handle, communicator);
  } else if (topology == MPI_DIST_GRAPH) {
    ReadDistributedGraph(handle, communicator);
  } else if (topology == MPI_GRAPH) {
    int count = 0;
    library.Graph_neighbors_count(handle, communicator.rank, &count);
    const IntList neighbours = communicator.sources = NewList(count);
    if (neighbours.size > 0) library.Graph_neighbors(handle, communicator.rank, count, neighbours.items);
  }
  if (topology == MPI_CART || topology == MPI_GRAPH) communicator.destinations = Copy(communicator.sources);
  for (const IntList& list : {communicator.sources, communicator.destinations}) {
    for (int index = 0; index < list.size; ++index)
      list.items[index] = communicator.WorldRankOf(list.items[index]);
  }
}

void ReadShape(MPI_Comm handle, Communicator& communicator) {
  int inter = 0;
  library.Comm_test_inter(handle, &inter);
  library.Comm_rank(handle, &communicator.rank);
  communicator.inter = inter != 0;
  communicator.members = WorldRanks(handle, library.Comm_group);
  if (communicator.inter) {
    communicator.remote_members = WorldRanks(handle, library.Comm_remote_group);
  } else {
    ReadTopology(handle, communicator);
  }
}

void CopyShape(const Communicator& from, Communicator& to) {
  to.rank = from.rank;
  to.inter = from.inter;
  to.topology = from.topology;
  to.members = Copy(from.members);
  to.remote_members = Copy(from.remote_members);
  to.sources = Copy(from.sources);
  to.destinations = Copy(from.destinations);
  to.cartesian_dimensions = Copy(from.cartesian_dimensions);
}

uint64_t HashOf(const IntList& list) {
  uint64_t hash = 0;
  for (int index = 0; index < list.size; ++index) hash = Hash(hash, list.items[index]);
  return hash;
}

// All members of a communicator see every creation with the same parent, tag and members, and in the same
// order, so each can count them alone.
uint64_t DeriveIdentity(const Communicator& communicator, Communicator* parent, uint64_t tag) {
  static Mutex mutex;
  static Map<uint64_t> without_parent;
  // A sum, since the two sides of an intercommunicator see its groups swapped.
  const uint64_t key = Hash(HashOf(communicator.members) + HashOf(communicator.remote_members), tag) | 1;
  const Lock lock(mutex);
  uint64_t* count = (parent == nullptr ? without_parent : parent->children).Insert(key);
  return Hash(Hash(parent == nullptr ? 0 : parent->identity, key), count == nullptr ? 0 : ++*count);
}

// Writes (first, count, step) runs, which keeps a large job's recording from growing with the square of its
// ranks.
void AddRuns(MetadataRecord& metadata, const char* key, const IntList& list) {
  metadata.BeginList(key);
  for (int start = 0, end = 0; start < list.size; start = end) {
    const int step = start + 1 < list.size ? list.items[start + 1] - list.items[start] : 0;
    for (end = start + 1; end < list.size && list.items[end] - list.items[end - 1] == step;) ++end;
    metadata.Number(nullptr, list.items[start]).Number(nullptr, end - start).Number(nullptr, step);
  }
  metadata.EndList();
}

void Describe(Communicator* communicator, const char* name, uint32_t site) {
  static uint32_t declared;
  communicator->membership = HashOf(communicator->members) + HashOf(communicator->remote_members);
  if (HasRoomForMetadata("communicators")) {
    communicator->metadata_id = __atomic_add_fetch(&declared, 1, __ATOMIC_RELAXED);
    MetadataRecord metadata("communicator");
    metadata.Number("id", communicator->metadata_id).Hex("identity", communicator->identity);
    metadata.Text("name", name).Number("site", site);
    AddRuns(metadata, "members", communicator->members);
    if (communicator->inter) AddRuns(metadata, "remoteMembers", communicator->remote_members);
    if (communicator->cartesian_dimensions.size > 0)
      AddRuns(metadata, "grid", communicator->cartesian_dimensions);
    metadata.Write();
  }
}

void Declare(uint64_t key, Communicator* communicator, const char* name, uint32_t site) {
  Describe(communicator, name, site);
  communicators.Add(key, communicator);
}

}  // namespace

void Communicator::Dispose() {
  for (const IntList& list : {members, remote_members, sources, destinations, cartesian_dimensions}) {
    free(list.items);
  }
  children.Clear();
}

IntList WorldRanksOf(MPI_Group group) {
  int size = 0;
  library.Group_size(group, &size);
  const IntList local = NewList(size);
  IntList world = NewList(local.size);
  for (int rank = 0; rank < local.size; ++rank) local.items[rank] = rank;
  const WorldGroup everyone;
  if (everyone) library.Group_translate_ranks(group, world.size, local.items, everyone.get(), world.items);
  for (int rank = 0; rank < world.size; ++rank) {
    if (!everyone || world.items[rank] == MPI_UNDEFINED) world.items[rank] = format::kNoPeer;
  }
  free(local.items);
  return world;
}

void AddBuiltInCommunicator(MPI_Comm handle, const char* name) {
  Communicator* communicator = communicators.Create();
  if (communicator == nullptr) return;
  ReadShape(handle, *communicator);
  communicator->permanent = true;
  communicator->identity = DeriveIdentity(*communicator, nullptr, strlen(name));
  Declare(KeyOf(handle), communicator, name, 0);
}

void AddCommunicator(MPI_Comm handle, Origin origin, Communicator* parent, int tag, uint32_t site) {
  if (handle == MPI_COMM_NULL || !library.usable) return;
  Communicator* communicator =
      origin == Origin::kPendingCopy && parent == nullptr ? nullptr : communicators.Create();
  if (communicator == nullptr) return;
  if (origin == Origin::kPendingCopy) {
    CopyShape(*parent, *communicator);
  } else {
    ReadShape(handle, *communicator);
  }
  // A creation among a group is not ordered with the parent's collectives, so it is counted apart.
  const uint64_t series = origin == Origin::kGroup ? ~uint64_t{0} - tag : 0;
  communicator->identity =
      DeriveIdentity(*communicator, origin == Origin::kBridge ? nullptr : parent, series);
  Declare(KeyOf(handle), communicator, "", site);
}

Communicator* AddWindowCommunicator(uint64_t key, Communicator& parent, uint32_t site) {
  Communicator* communicator = communicators.Create();
  if (communicator == nullptr) return nullptr;
  communicator->rank = parent.rank;
  communicator->members = Copy(parent.members);
  communicator->identity = DeriveIdentity(*communicator, &parent, 0);
  Declare(key, communicator, "", site);
  return communicator;
}

void AddFileCommunicator(uint64_t key, const Communicator& parent, uint64_t sequence, uint32_t site) {
  // Each takes a row of counters for good, and those are not to run out for the program's communicators.
  constexpr uint32_t kMaxFiles = 4096;
  static uint64_t files;
  if (parent.members.size < 2 || __atomic_add_fetch(&files, 1, __ATOMIC_RELAXED) > kMaxFiles) return;
  Communicator* communicator = communicators.Create();
  if (communicator == nullptr) return;
  communicator->rank = parent.rank;
  communicator->members = Copy(parent.members);
  // Not by a count of the parent's children, since an open may fail on some members only.
  communicator->identity = Hash(Hash(parent.identity, 0), sequence);
  Declare(key, communicator, "", site);
}

GroupCall CountGroupCall(const Communicator* parent, MPI_Group group, int tag) {
  static Mutex mutex;
  static Map<GroupCall> series;
  // A call that is counted on no communicator tells the host that the counts are not exact.
  constexpr GroupCall kUncounted{1, 0};
  // The error of a null group must come from the program's own call.
  if (group == MPI_Group{} || group == MPI_GROUP_NULL) return {};
  int rank = MPI_UNDEFINED;
  library.Group_rank(group, &rank);
  if (rank == MPI_UNDEFINED) return {};
  if (parent == nullptr) return kUncounted;
  Communicator callers{};
  callers.members = WorldRanksOf(group);
  callers.identity = Hash(Hash(parent->identity, HashOf(callers.members)), tag);
  const Lock lock(mutex);
  GroupCall* last = series.Insert(callers.identity | 1);
  if (last != nullptr && last->sequence++ == 0) {
    Describe(&callers, "", 0);
    last->metadata_id = callers.metadata_id;
  }
  callers.Dispose();
  return last == nullptr ? kUncounted : *last;
}

void NameCommunicator(MPI_Comm handle) {
  const Communicator* communicator = communicators.Find(KeyOf(handle));
  if (communicator == nullptr || communicator->metadata_id == 0 || !HasRoomForMetadata("communicators"))
    return;
  char name[MPI_MAX_OBJECT_NAME] = {};
  int length = 0;
  library.Comm_get_name(handle, name, &length);
  MetadataRecord("communicator.named").Number("id", communicator->metadata_id).Text("name", name).Write();
}

void RemoveCommunicator(uint64_t key) {
  const Communicator* communicator = communicators.Find(key);
  if (communicator == nullptr || communicator->permanent) return;
  if (communicator->metadata_id != 0)
    MetadataRecord("communicator.freed").Number("id", communicator->metadata_id).Write();
  communicators.Remove(key);
}

}  // namespace rankscope::probe::mpi
