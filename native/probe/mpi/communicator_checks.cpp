#include "probe/mpi/communicator_checks.h"

#include "probe/mpi/array_lengths.h"
#include "probe/mpi/groups.h"
#include "probe/mpi/lifetimes.h"
#include "probe/mpi/shared_arguments.h"

namespace rankscope::probe::mpi::check {
namespace {

constexpr Misuse kIsIntercommunicator{"wrong-communicator", "an intracommunicator"};
constexpr int kListedNeighbours = 64;

// Null if the probe does not know it. Then nothing is asked about it.
const Communicator* CommunicatorOf(const Words& words) {
  return communicators.Find(KeyOf(words.Get<MPI_Comm>(0)));
}

std::optional<Misuse> CheckRank(const char* name, int rank, int size) {
  if (rank >= 0 && rank < size) return {};
  return Misuse{"rank", name, rank, size};
}

std::optional<Misuse> CheckRanks(const char* name, const Ints& ranks, int size) {
  for (const int rank : ranks) {
    // Both libraries let a neighbour be MPI_PROC_NULL, as at the edge of a grid.
    if (rank != MPI_PROC_NULL && (rank < 0 || rank >= size)) return CheckRank(name, rank, size);
  }
  return {};
}

// Null, with the reason in `verdict` if there is one, unless the first argument has this topology.
const Communicator* WithTopology(const Words& words, int topology, Verdict& verdict) {
  const Communicator* comm = CommunicatorOf(words);
  const uint64_t key = KeyOf(words.Get<MPI_Comm>(0));
  // A rank that a grid leaves out is given this.
  if (key == library.null_keys[static_cast<int>(ObjectKind::kCommunicator)])
    verdict.misuse = Misuse{"null-handle", "communicator"};
  if (comm == nullptr || comm->topology == topology) return comm;
  verdict.misuse = Misuse{"no-topology", topology == MPI_CART    ? "Cartesian "
                                         : topology == MPI_GRAPH ? "graph "
                                                                 : "distributed graph "};
  return nullptr;
}

// Adds what the host needs to tell whether all members of the group pass the same one.
Verdict CheckSubgroup(const Communicator* comm, MPI_Group group, SharedArguments* shared) {
  if (IsNullGroup(group)) return Misuse{"null-handle", "group"};
  if (comm == nullptr || SizeOfGroup(group) < 0) return {};
  const IntList members = WorldRanksOf(group);
  Map<bool> in_communicator;
  for (int index = 0; index < comm->members.size; ++index)
    in_communicator.Insert(KeyOf(comm->members.items[index]));
  Verdict verdict;
  for (int index = 0; index < members.size && !verdict.misuse; ++index) {
    if (members.items[index] >= 0 && in_communicator.Find(KeyOf(members.items[index])) == nullptr)
      verdict.misuse = Misuse{"not-a-subgroup", "", members.items[index]};
  }
  if (shared != nullptr && *shared && !verdict.misuse) {
    int rank = MPI_UNDEFINED;
    library.Group_rank(group, &rank);
    shared->record().BeginObject("group").Hex("hash",
                                              HashOfInts(members.items, members.items + members.size));
    shared->record().Number("size", members.size).Flag("isMember", rank != MPI_UNDEFINED).EndObject();
  }
  in_communicator.Clear();
  free(members.items);
  return verdict;
}

void AddNeighbours(SharedArguments& shared, const char* key, const Ints& ranks) {
  if (!shared || ranks.size() > kListedNeighbours) return;
  shared.record().BeginList(key);
  for (const int rank : ranks) shared.record().Number(nullptr, rank);
  shared.record().EndList();
}

bool IsPeriodic(MPI_Comm handle, int dimensions, int axis) {
  int* shape = Allocate<int>(3 * dimensions);
  if (shape == nullptr) return true;
  library.Cart_get(handle, dimensions, shape, shape + dimensions, shape + 2 * dimensions);
  const bool is_periodic = shape[dimensions + axis] != 0;
  free(shape);
  return is_periodic;
}

}  // namespace

Verdict Split(CallScope& /*scope*/, const Words& words) {
  const int color = words.Get<int>(1);
  return color < 0 && color != MPI_UNDEFINED ? Misuse{"color", "", color} : Verdict{};
}

Verdict SplitByType(CallScope& scope, const Words& words) {
  if (words.Get<int>(1) != MPI_UNDEFINED)
    SharedArguments(scope, CommunicatorOf(words)).Number("split type", words.Get<int>(1));
  return {};
}

Verdict Subgroup(CallScope& scope, const Words& words) {
  SharedArguments shared(scope, CommunicatorOf(words));
  return CheckSubgroup(CommunicatorOf(words), words.Get<MPI_Group>(1), &shared);
}

Verdict SubgroupWithTag(CallScope& /*scope*/, const Words& words) {
  const Communicator* comm = CommunicatorOf(words);
  const int tag = words.Get<int>(2);
  if (comm != nullptr && comm->inter) return kIsIntercommunicator;
  if (tag < 0 || tag > library.largest_tag) return Misuse{"tag", "", tag, library.largest_tag};
  return CheckSubgroup(comm, words.Get<MPI_Group>(1), nullptr);
}

Verdict Leaders(CallScope& scope, const Words& words) {
  const Communicator* comm = CommunicatorOf(words);
  if (comm == nullptr) return {};
  if (comm->inter) return kIsIntercommunicator;
  const int leader = words.Get<int>(1);
  if (const auto misuse = CheckRank("local leader", leader, comm->members.size)) return *misuse;
  SharedArguments(scope, comm).Number("local leader", leader);
  // The other arguments count on the leader only.
  const Communicator* peer =
      leader == comm->rank ? communicators.Find(KeyOf(words.Get<MPI_Comm>(2))) : nullptr;
  if (peer == nullptr) return {};
  if (const auto misuse = CheckRank("remote leader", words.Get<int>(3), peer->peers().size)) return *misuse;
  const int tag = words.Get<int>(4);
  return tag < 0 || tag > library.largest_tag ? Misuse{"tag", "", tag, library.largest_tag} : Verdict{};
}

Verdict Merge(CallScope& scope, const Words& words) {
  const Communicator* comm = CommunicatorOf(words);
  if (comm != nullptr && !comm->inter) return Misuse{"wrong-communicator", "an intercommunicator"};
  SharedArguments(scope, comm).Flag("high flag", words.Get<int>(1));
  return {};
}

Verdict Grid(CallScope& scope, const Words& words) {
  const Communicator* comm = CommunicatorOf(words);
  const int dimensions = words.Get<int>(1);
  if (dimensions < 0) return Misuse{"negative", "number of dimensions", dimensions};
  if (comm != nullptr && comm->inter) return kIsIntercommunicator;
  NoteArrayLength(scope, dimensions);
  const Ints lengths(words, 2, dimensions);
  int64_t ranks = 1;
  for (const int length : lengths) {
    if (length <= 0) return Misuse{"not-positive", "a dimension of length", length};
    ranks = Min<int64_t>(ranks * length, INT32_MAX);
  }
  if (comm != nullptr && ranks > comm->members.size)
    return Misuse{"too-many-ranks", "grid", ranks, comm->members.size};
  SharedArguments shared(scope, comm);
  shared.List("dimensions", lengths).List("periods", Ints(words, 3, dimensions), true);
  shared.Flag("reorder flag", words.Get<int>(4));
  return {};
}

Verdict Subgrid(CallScope& scope, const Words& words) {
  Verdict verdict;
  const Communicator* comm =
      CommunicatorOf(words) == nullptr ? nullptr : WithTopology(words, MPI_CART, verdict);
  if (comm == nullptr) return verdict;
  const int dimensions = comm->cartesian_dimensions.size;
  SharedArguments(scope, comm).List("remaining dimensions", Ints(words, 1, dimensions), true);
  return Verdict::Valid(dimensions);
}

Verdict Graph(CallScope& scope, const Words& words) {
  const Communicator* comm = CommunicatorOf(words);
  const int nodes = words.Get<int>(1);
  if (nodes < 0) return Misuse{"negative", "number of nodes", nodes};
  if (comm == nullptr) return {};
  if (comm->inter) return kIsIntercommunicator;
  if (nodes > comm->members.size) return Misuse{"too-many-ranks", "graph", nodes, comm->members.size};
  NoteArrayLength(scope, nodes);
  const Ints index(words, 2, nodes);
  int edge_count = 0;
  for (const int total : index) {
    if (total < edge_count) return Misuse{"falling-index", "", total, edge_count};
    edge_count = total;
  }
  NoteArrayLength(scope, edge_count, Arrays::kSecond);
  const Ints edges(words, 3, edge_count);
  for (const int node : edges) {
    if (node < 0 || node >= nodes) return Misuse{"out-of-range", "an edge to node", node, nodes};
  }
  SharedArguments(scope, comm)
      .List("index", index)
      .List("edges", edges)
      .Flag("reorder flag", words.Get<int>(4));
  return {};
}

Verdict Edges(CallScope& scope, const Words& words) {
  const Communicator* comm = CommunicatorOf(words);
  const int count = words.Get<int>(1);
  if (count < 0) return Misuse{"negative", "number of sources", count};
  if (comm == nullptr) return {};
  if (comm->inter) return kIsIntercommunicator;
  NoteArrayLength(scope, count);
  int64_t edge_count = 0;
  for (const int degree : Ints(words, 3, count)) {
    if (degree < 0) return Misuse{"negative", "degree", degree};
    edge_count += degree;
  }
  NoteArrayLength(scope, edge_count, Arrays::kSecond);
  const int size = comm->members.size;
  if (const auto misuse = CheckRanks("source", Ints(words, 2, count), size)) return *misuse;
  if (const auto misuse = CheckRanks("destination", Ints(words, 4, edge_count), size)) return *misuse;
  SharedArguments(scope, comm).Flag("reorder flag", words.Get<int>(7));
  return {};
}

Verdict AdjacentEdges(CallScope& scope, const Words& words) {
  const Communicator* comm = CommunicatorOf(words);
  const int in = words.Get<int>(1);
  const int out = words.Get<int>(4);
  if (in < 0 || out < 0) return Misuse{"negative", "degree", Min(in, out)};
  if (comm == nullptr) return {};
  if (comm->inter) return kIsIntercommunicator;
  NoteArrayLength(scope, in);
  NoteArrayLength(scope, out, Arrays::kSecond);
  const Ints sources(words, 2, in);
  const Ints destinations(words, 5, out);
  if (const auto misuse = CheckRanks("source", sources, comm->members.size)) return *misuse;
  if (const auto misuse = CheckRanks("destination", destinations, comm->members.size)) return *misuse;
  SharedArguments shared(scope, comm);
  shared.Flag("reorder flag", words.Get<int>(8));
  AddNeighbours(shared, "sources", sources);
  AddNeighbours(shared, "destinations", destinations);
  return {};
}

Verdict Dimensions(const Words& words) {
  const int nodes = words.Get<int>(0);
  const int dimensions = words.Get<int>(1);
  if (dimensions < 0) return Misuse{"negative", "number of dimensions", dimensions};
  if (nodes < 0) return Misuse{"negative", "number of nodes", nodes};
  Verdict verdict = Verdict::Valid(dimensions);
  const Ints lengths(words, 2, dimensions);
  int64_t given = 1;
  bool has_free = lengths.size() == 0;
  for (const int length : lengths) {
    if (length < 0) verdict.misuse = Misuse{"negative", "dimension", length};
    has_free = has_free || length == 0;
    if (length > 0) given = Min<int64_t>(given * length, INT32_MAX);
  }
  if (!verdict.misuse && (has_free ? nodes % given != 0 : nodes != given))
    verdict.misuse = Misuse{"indivisible", "", given, nodes};
  return verdict;
}

Verdict HasGrid(const Words& words) {
  Verdict verdict;
  WithTopology(words, MPI_CART, verdict);
  return verdict;
}

Verdict GridShape(const Words& words) {
  Verdict verdict;
  const Communicator* comm = WithTopology(words, MPI_CART, verdict);
  return comm == nullptr ? verdict : Verdict::Valid(Min(comm->cartesian_dimensions.size, words.Get<int>(1)));
}

Verdict GridRank(const Words& words) {
  Verdict verdict;
  const Communicator* comm = WithTopology(words, MPI_CART, verdict);
  if (comm == nullptr) return verdict;
  if (const auto misuse = CheckRank("rank", words.Get<int>(1), comm->members.size)) return *misuse;
  return Verdict::Valid(Min(comm->cartesian_dimensions.size, words.Get<int>(2)));
}

Verdict GridCoordinates(const Words& words) {
  Verdict verdict;
  const Communicator* comm = WithTopology(words, MPI_CART, verdict);
  if (comm == nullptr) return verdict;
  const IntList& lengths = comm->cartesian_dimensions;
  const Ints coordinates(words, 1, lengths.size);
  verdict.length = lengths.size;
  for (int axis = 0; axis < coordinates.size(); ++axis) {
    const bool is_inside = coordinates[axis] >= 0 && coordinates[axis] < lengths.items[axis];
    if (!is_inside && !IsPeriodic(words.Get<MPI_Comm>(0), lengths.size, axis))
      verdict.misuse = Misuse{"off-grid", "", coordinates[axis], lengths.items[axis]};
  }
  return verdict;
}

Verdict GridDirection(const Words& words) {
  Verdict verdict;
  const Communicator* comm = WithTopology(words, MPI_CART, verdict);
  const int direction = words.Get<int>(1);
  if (comm == nullptr || (direction >= 0 && direction < comm->cartesian_dimensions.size)) return verdict;
  return Misuse{"out-of-range", "direction", direction, comm->cartesian_dimensions.size};
}

Verdict HasGraph(const Words& words) {
  Verdict verdict;
  WithTopology(words, MPI_GRAPH, verdict);
  return verdict;
}

Verdict GraphRank(const Words& words) {
  Verdict verdict;
  if (const Communicator* comm = WithTopology(words, MPI_GRAPH, verdict))
    verdict.misuse = CheckRank("rank", words.Get<int>(1), comm->members.size);
  return verdict;
}

Verdict HasDistributedGraph(const Words& words) {
  Verdict verdict;
  WithTopology(words, MPI_DIST_GRAPH, verdict);
  return verdict;
}

}  // namespace rankscope::probe::mpi::check
