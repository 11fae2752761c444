#include "probe/mpi/heap_overruns.h"

#include <algorithm>
#include <initializer_list>

namespace rankscope::probe::mpi {
namespace {

// Displacements and strides may be the distances between separate blocks. Those that are could not be
// shorter than a block.
bool StaysInOneBlock(const TypeMap& map, int64_t block_size) {
  if (map.dense || map.combiner == nullptr) return true;
  const auto is_combiner = [&map](const char* name) { return strcmp(map.combiner, name) == 0; };
  const std::initializer_list<const char*> regular = {"contiguous", "dimension", "dup",   "hvector",
                                                      "resized",    "subarray",  "vector"};
  if (map.block_count != 1 || std::none_of(regular.begin(), regular.end(), is_combiner)) return false;
  const TypeBlock& block = *map.blocks;
  return (map.repeat == 1 || labs(map.stride) <= block_size) &&
         (block.count == 1 || labs(block.type->extent) <= block_size) &&
         StaysInOneBlock(*block.type, block_size);
}

void CheckTransfer(const CallScope& scope, const Transfer& transfer, BufferRole role, bool among_neighbours) {
  if (transfer.size == 0 || !transfer.CanCapture()) return;
  HeapBlock block{};
  bool is_first = true;
  uint64_t excess = 0;
  transfer.ForEachPart([&](const Part& part) {
    const Datatype& type = *part.type;
    if (part.count <= 0 || type.size == 0 || (among_neighbours && transfer.parts != nullptr && part.peer < 0))
      return;
    MPI_Count offset = 0;
    MPI_Count span = type.size;
    if (!type.map->dense) library.Type_get_true_extent_x(type.handle, &offset, &span);
    const uintptr_t start = reinterpret_cast<uintptr_t>(transfer.address) + part.displacement + offset;
    if (is_first) block = HeapBlockAt(scope.thread(), start);
    is_first = false;
    // A part with a displacement of its own may lie in another block, but not right at this one's end.
    if (block.start == 0 || start < block.start || (transfer.division.displacements && start > block.end))
      return;
    const auto size = static_cast<int64_t>(block.end - block.start);
    if (start + span > block.end && !StaysInOneBlock(*type.map, size)) return;
    const bool follows_on = type.extent > 0 && (type.extent <= size || type.IsDense());
    const uintptr_t end = start + span + (follows_on ? (part.count - 1) * type.extent : 0);
    if (end > block.end) excess = Max(excess, end - block.end);
  });
  if (excess > 0)
    ReportBufferFault({"past-block", scope.site().id, role, 0, 0, excess, block.end - block.start});
}

}  // namespace

void CheckHeapBlocks(const CallScope& scope, const Operation& operation, BufferRole send,
                     BufferRole receive) {
  const bool among_neighbours = operation.among_neighbours;
  // What is sent in place is part of the receive buffer.
  if (operation.send.size > 0 && !operation.send.in_place && operation.HasDestination())
    CheckTransfer(scope, operation.send, send, among_neighbours);
  CheckTransfer(scope, operation.receive, receive, among_neighbours);
}

}  // namespace rankscope::probe::mpi
