#pragma once

#include "probe/core/basics.h"

namespace rankscope::probe::mpi {

struct Lanes;
struct TypeMap;

// What a message may hold beside integers. Plain bytes may be floats that only the program knows of.
enum Contents : uint8_t { kFloats = 1, kPlainBytes = 2, kAnyContents = 3 };

// `count` elements of `type`, one extent apart.
struct TypeBlock {
  int64_t offset;
  int64_t count;
  TypeMap* type;
};

// Every datatype constructor in one form: `blocks`, laid down `repeat` times, `stride` bytes apart. A scalar
// has no blocks, and a pair type has its value and its index. A map owns the maps of its blocks, and
// neighbouring blocks may share one.
struct TypeMap {
  const char* combiner;  // Null for a predefined type.
  char name[64];
  int64_t size;
  int64_t lower_bound;
  int64_t extent;
  int64_t repeat;
  int64_t stride;
  int64_t block_count;
  TypeBlock* blocks;
  bool dense;  // One element is `size` bytes in a row, from offset 0.
  // These two are set by ClassifyContents().
  uint8_t contents;
  const Lanes* lanes;  // Null unless it holds only floats, of one format.
};

// With room for its blocks, and a repeat of 1. Null without memory.
TypeMap* NewTypeMap(const char* combiner, int64_t block_count);
void FreeTypeMap(TypeMap* map);

// Works out `size` and `dense` from the blocks. If a block has no type, frees the map and returns null.
TypeMap* FinishTypeMap(TypeMap* map);

// The id of the metadata record that describes the map, which is written if it is new. 0 if there is no room
// for it.
uint32_t DeclareTypeMap(const TypeMap& map);

// Likewise for a part of the map, or of an earlier one, that has the map's type signature when it is
// repeated.
uint32_t DeclareSignature(const TypeMap& map);

// Calls `visit(address, size)` for each run of bytes in `count` elements, in the order that MPI packs them,
// until `remaining` is used up or it returns false.
template <class Visit>
bool ForEachRun(const TypeMap& map, uintptr_t address, int64_t count, uint64_t& remaining, Visit& visit) {
  if (map.size == 0 || count == 0) return true;
  if (map.dense && (count == 1 || map.extent == map.size)) {
    const uint64_t size = Min<uint64_t>(remaining, count * map.size);
    if (!visit(reinterpret_cast<const void*>(address), size)) return false;
    remaining -= size;
    return remaining > 0;
  }
  for (int64_t element = 0; element < count; ++element, address += map.extent) {
    if (map.dense && !ForEachRun(map, address, 1, remaining, visit)) return false;
    for (int64_t round = 0; !map.dense && round < map.repeat; ++round) {
      for (const TypeBlock* block = map.blocks; block != map.blocks + map.block_count; ++block) {
        const uintptr_t start = address + round * map.stride + block->offset;
        if (!ForEachRun(*block->type, start, block->count, remaining, visit)) return false;
      }
    }
  }
  return true;
}

}  // namespace rankscope::probe::mpi
