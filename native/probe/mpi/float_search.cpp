#include "probe/mpi/float_search.h"

#include "probe/mpi/reduction_screen.h"

namespace rankscope::probe::mpi {
namespace {

// Only a stretch that has a mark is gone through number by number.
constexpr uint64_t kStretchBytes = uint64_t{16} * 1024;

// What each step costs, in bytes searched. A page may take a system call.
constexpr uint64_t kCostOfRun = 128;
constexpr uint64_t kCostOfPage = 4096;
constexpr uint64_t kCostOfMark = 16;  // For each byte of the stretch.
constexpr uint64_t kCostOfMap = uint64_t{64} * 1024;
constexpr uint64_t kCostOfBlock = 512;

class Searcher {
 public:
  Searcher(Thread& thread, bool infinity_matters) : thread_(thread), infinity_matters_(infinity_matters) {}

  void Search(uintptr_t buffer, const Part& part, bool is_sent) {
    part_ = &part;
    offset_ = part_offset_;
    if (is_sent && part.count > 0 && found_.nan.type == nullptr && !found_.unreadable) {
      if (const TypeMap* map = MapOf(*part.type)) {
        found_.contents |= map->contents;
        Walk(*map, buffer + part.displacement, part.count);
      } else {
        found_.unreadable = true;
      }
    }
    part_offset_ += part.count * part.type->size;
    part_element_ += part.count;
  }

  const FloatSearch& found() const { return found_; }

 private:
  const TypeMap* MapOf(Datatype& type) {
    if (LoadAcquire(type.has_read_map)) return type.map;
    type.ReadMap();
    found_.cost += kCostOfMap + (type.map == nullptr ? 0 : type.map->block_count * kCostOfBlock);
    return type.map;
  }

  // These return whether the search goes on.
  bool Walk(const TypeMap& map, uintptr_t address, int64_t count) {
    if (count == 0 || (map.contents & kFloats) == 0) {
      offset_ += count * map.size;
      return true;
    }
    const bool is_run = map.lanes != nullptr && map.dense;
    if (is_run && (count == 1 || map.extent == map.size)) return Scan(*map.lanes, address, count * map.size);
    for (int64_t element = 0; element < count; ++element, address += map.extent) {
      if (is_run && !Scan(*map.lanes, address, map.size)) return false;
      for (int64_t round = 0; !is_run && round < map.repeat; ++round) {
        for (const TypeBlock* block = map.blocks; block != map.blocks + map.block_count; ++block) {
          if (!Walk(*block->type, address + round * map.stride + block->offset, block->count)) return false;
        }
      }
    }
    return true;
  }

  bool Scan(const Lanes& lanes, uintptr_t address, uint64_t size) {
    const uintptr_t last_page = (address + size - 1) / kPageSize;
    const uint64_t new_pages = last_page - address / kPageSize + (address / kPageSize == page_ ? 0 : 1);
    page_ = last_page;
    found_.cost += size + kCostOfRun + new_pages * kCostOfPage;
    for (uint64_t done = 0; done < size; done += kStretchBytes) {
      const auto* bytes = reinterpret_cast<const void*>(address + done);
      const uint64_t length = Min(size - done, kStretchBytes);
      found_.unreadable = !thread_.CanRead(bytes, length);
      if (found_.unreadable) return false;
      if (MarksOf(lanes, bytes, length) == 0) continue;
      found_.cost += length * kCostOfMark;
      const auto [nan, infinity] = FindNonFinite(lanes, bytes, length, infinity_matters_);
      if (infinity != NonFinite::kNone) {
        found_.infinity = PlaceAt(offset_ + done + infinity);
        infinity_matters_ = false;
      }
      if (nan == NonFinite::kNone) continue;
      found_.nan = PlaceAt(offset_ + done + nan);
      return false;
    }
    offset_ += size;
    return true;
  }

  FloatPlace PlaceAt(uint64_t offset) const {
    const auto in_part = static_cast<int64_t>(offset - part_offset_);
    const int64_t size = part_->type->size;
    return {offset, part_element_ + in_part / size, in_part % size, part_->type, part_->peer};
  }

  Thread& thread_;
  bool infinity_matters_;
  FloatSearch found_{};
  const Part* part_ = nullptr;
  uint64_t part_offset_ = 0;
  int64_t part_element_ = 0;
  uint64_t offset_ = 0;
  uintptr_t page_ = 0;
};

}  // namespace

FloatSearch SearchFloats(Thread& thread, const Operation& operation, bool infinity_matters) {
  Searcher searcher(thread, infinity_matters);
  const Transfer& send = operation.send;
  // At the edge of a grid, a neighbourhood collective's buffer has parts that go nowhere.
  const bool may_go_nowhere = operation.among_neighbours && send.division.peers != nullptr;
  send.ForEachPart([&](const Part& part) {
    searcher.Search(reinterpret_cast<uintptr_t>(send.address), part, !may_go_nowhere || part.peer >= 0);
  });
  return searcher.found();
}

}  // namespace rankscope::probe::mpi
