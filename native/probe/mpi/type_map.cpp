#include "probe/mpi/type_map.h"

#include <charconv>
#include <initializer_list>

#include "probe/core/files.h"
#include "probe/core/map.h"
#include "probe/core/metadata.h"
#include "probe/core/process.h"

namespace rankscope::probe::mpi {
namespace {

constexpr const char* kUnlisted = "derived datatypes and their buffers";
// From this many on, a list of blocks is worth a file of its own.
constexpr int64_t kManyBlocks = 256;
constexpr size_t kMaxNumberLength = 21;
constexpr int64_t kUsualBytesOfBlock = 16;

bool SharesPreviousType(const TypeMap& map, int64_t index) {
  return index > 0 && map.blocks[index].type == map.blocks[index - 1].type;
}

// A relay copies only the folders of processes, so a relayed process writes its blocks inline.
bool HasSharedBlocks(const TypeMap& map, const uint32_t* block_types) {
  if (map.block_count < kManyBlocks || process.is_relayed) return false;
  for (int64_t index = 1; index < map.block_count; ++index) {
    if (block_types[index] != block_types[0]) return false;
  }
  return true;
}

// Stores the offsets and counts under their hash, which becomes `name`. False if there is no room.
bool ShareBlocks(const TypeMap& map, char (&name)[kMaxNumberLength]) {
  char* text = static_cast<char*>(malloc(2 * kMaxNumberLength * map.block_count));
  if (text == nullptr) return false;
  char* end = text;
  uint64_t hash = 0;
  for (const TypeBlock* block = map.blocks; block != map.blocks + map.block_count; ++block) {
    hash = Hash(Hash(hash, block->offset), block->count);
    end = std::to_chars(end, end + kMaxNumberLength, block->offset).ptr;
    *end++ = ' ';
    end = std::to_chars(end, end + kMaxNumberLength, block->count).ptr;
    *end++ = '\n';
  }
  *std::to_chars(name, name + kMaxNumberLength, hash, 16).ptr = '\0';
  const int saved_errno = errno;
  const bool stored = ShareDatatype(process.root, name, text, end - text);
  errno = saved_errno;
  free(text);
  return stored;
}

void WriteMetadata(const TypeMap& map, uint32_t id, const uint32_t* block_types, const char* shared_blocks) {
  MetadataRecord metadata("datatype");
  metadata.Number("id", id).Text("name", map.name).Number("size", map.size);
  metadata.Number("lowerBound", map.lower_bound).Number("extent", map.extent);
  if (map.combiner != nullptr) {
    metadata.Text("combiner", map.combiner).Number("repeat", map.repeat).Number("stride", map.stride);
  }
  if (shared_blocks != nullptr) {
    int64_t count = 0;
    for (int64_t index = 0; index < map.block_count; ++index) count += map.blocks[index].count;
    metadata.Text("sharedBlocks", shared_blocks).BeginList("blocks");
    return metadata.Number(nullptr, 0)
        .Number(nullptr, count)
        .Number(nullptr, block_types[0])
        .EndList()
        .Write();
  }
  metadata.BeginList("blocks");
  for (int64_t index = 0; index < map.block_count; ++index) {
    const TypeBlock& block = map.blocks[index];
    metadata.Number(nullptr, block.offset).Number(nullptr, block.count).Number(nullptr, block_types[index]);
  }
  metadata.EndList().Write();
}

// Equal maps share a metadata record, so a program that builds the same type at every step writes it once.
uint32_t DeclareWithBlockTypes(const TypeMap& map, const uint32_t* block_types) {
  uint64_t hash = HashText(HashText(0, map.name), map.combiner == nullptr ? "" : map.combiner);
  for (const int64_t* field : {&map.size, &map.lower_bound, &map.extent, &map.repeat, &map.stride}) {
    hash = Hash(hash, *field);
  }
  for (int64_t index = 0; index < map.block_count; ++index) {
    hash = Hash(Hash(Hash(hash, map.blocks[index].offset), map.blocks[index].count), block_types[index]);
  }

  static Mutex mutex;
  static Map<uint32_t> ids;
  const Lock lock(mutex);
  if (const uint32_t* known = ids.Find(hash | 1)) return *known;
  const bool is_shared = HasSharedBlocks(map, block_types);
  if (map.combiner != nullptr &&
      !HasRoomForMinorMetadata(kUnlisted, is_shared ? 0 : map.block_count * kUsualBytesOfBlock))
    return 0;
  char shared_blocks[kMaxNumberLength];
  if (is_shared && !ShareBlocks(map, shared_blocks)) {
    NoteUnlisted(kUnlisted);
    return 0;
  }
  uint32_t* id = ids.Insert(hash | 1);
  if (id == nullptr) return 0;
  *id = ids.size();
  WriteMetadata(map, *id, block_types, is_shared ? shared_blocks : nullptr);
  return *id;
}

// The innermost part of a map of which the rest only repeats the type signature.
struct RepeatedPart {
  const TypeMap* map;  // Null for an empty one.
  uint64_t hash;       // Of its signature.
};

// Adds the blocks that it visits to `blocks`.
RepeatedPart RepeatedPartOf(const TypeMap& map, int64_t& blocks) {
  if (map.combiner == nullptr) return {&map, HashText(0, map.name)};
  RepeatedPart first{};
  RepeatedPart part{};
  uint64_t hash = 0;
  bool uniform = true;
  blocks += map.block_count;
  for (int64_t index = 0; index < map.block_count; ++index) {
    const TypeBlock& block = map.blocks[index];
    if (!SharesPreviousType(map, index)) part = RepeatedPartOf(*block.type, blocks);
    if (block.count * block.type->size == 0) continue;
    if (first.map == nullptr) first = part;
    uniform = uniform && part.hash == first.hash;
    hash = Hash(Hash(hash, part.hash), block.count * block.type->size);
  }
  return uniform ? first : RepeatedPart{&map, hash};
}

}  // namespace

TypeMap* NewTypeMap(const char* combiner, int64_t block_count) {
  auto* map = static_cast<TypeMap*>(AllocateBytes(1, sizeof(TypeMap) + block_count * sizeof(TypeBlock)));
  if (map == nullptr) return nullptr;
  map->combiner = combiner;
  map->repeat = 1;
  map->block_count = block_count;
  map->blocks = reinterpret_cast<TypeBlock*>(map + 1);
  return map;
}

void FreeTypeMap(TypeMap* map) {
  if (map == nullptr) return;
  for (int64_t index = 0; index < map->block_count; ++index) {
    if (!SharesPreviousType(*map, index)) FreeTypeMap(map->blocks[index].type);
  }
  free(map);
}

TypeMap* FinishTypeMap(TypeMap* map) {
  if (map == nullptr) return nullptr;
  int64_t size = 0;
  bool dense = true;
  for (int64_t index = 0; index < map->block_count; ++index) {
    const auto [offset, count, type] = map->blocks[index];
    if (type == nullptr) {
      FreeTypeMap(map);
      return nullptr;
    }
    if (count * type->size == 0) continue;
    dense = dense && offset == size && type->dense && (count == 1 || type->extent == type->size);
    size += count * type->size;
  }
  map->dense = dense && (map->repeat <= 1 || map->stride == size);
  map->size = size * map->repeat;
  return map;
}

uint32_t DeclareSignature(const TypeMap& map) {
  // Bounds the metadata of a program that makes a new struct for each message.
  constexpr int64_t kMaxBlocksOfSignatures = 8192;
  int64_t blocks = 0;
  const RepeatedPart part = RepeatedPartOf(map, blocks);
  if (part.map == nullptr) return 0;
  if (part.map->combiner == nullptr) return DeclareTypeMap(*part.map);

  static Mutex mutex;
  static Map<uint32_t> ids;
  static int64_t declared_blocks;
  const Lock lock(mutex);
  if (const uint32_t* known = ids.Find(part.hash | 1)) return *known;
  blocks = 0;
  RepeatedPartOf(*part.map, blocks);
  uint32_t* id = declared_blocks + blocks <= kMaxBlocksOfSignatures ? ids.Insert(part.hash | 1) : nullptr;
  if (id == nullptr) return 0;
  declared_blocks += blocks;
  return *id = DeclareTypeMap(*part.map);
}

uint32_t DeclareTypeMap(const TypeMap& map) {
  auto* block_types = Allocate<uint32_t>(map.block_count);
  bool declared = block_types != nullptr;
  for (int64_t index = 0; declared && index < map.block_count; ++index) {
    block_types[index] =
        SharesPreviousType(map, index) ? block_types[index - 1] : DeclareTypeMap(*map.blocks[index].type);
    declared = block_types[index] != 0;
  }
  const uint32_t id = declared ? DeclareWithBlockTypes(map, block_types) : 0;
  free(block_types);
  return id;
}

}  // namespace rankscope::probe::mpi
