#include "probe/core/buffer_faults.h"

#include "probe/core/buffer_in_use.h"
#include "probe/core/metadata.h"

namespace rankscope::probe {
namespace {

constexpr const char* kRoles[] = {"send", "receive", "origin", "window", "file", "host"};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Map<bool> reported;

}  // namespace

void ReportBufferFault(const BufferFault& fault) {
  const uint64_t where = uint64_t{fault.site} << 32 | fault.place;
  const uint64_t key =
      Hash(Hash(where, reinterpret_cast<uintptr_t>(fault.fault)), static_cast<int>(fault.role));
  const Lock lock(mutex);
  bool* written = reported.Insert(key | 1);
  if (written == nullptr || *written) return;
  *written = true;
  MetadataRecord metadata("buffer.fault");
  metadata.Text("fault", fault.fault)
      .Number("site", fault.site)
      .Text("role", kRoles[static_cast<int>(fault.role)]);
  metadata.Number("place", fault.place).Number("seenAt", fault.seen_at);
  metadata.Number("value", static_cast<int64_t>(fault.value))
      .Number("limit", static_cast<int64_t>(fault.limit));
  metadata.Write();
}

HeapBlock HeapBlockAt(Thread& thread, uintptr_t address) {
  // The stack and static data have none, and a search that finds nothing looks in every table.
  if (thread.pages.ReadabilityOf(address, 1).least_heap_end == 0) return {};
  const FindHeapBlockFunction find = LoadAcquire(find_heap_block);
  const HeapBlock block = find == nullptr ? HeapBlock{} : find(address);
  const bool is_live = block.start != 0 &&
                       thread.CanRead(reinterpret_cast<const size_t*>(block.start) - 1, sizeof(size_t)) &&
                       IsBlockIntact(block);
  return is_live ? block : HeapBlock{};
}

void CheckHeapBlock(Thread& thread, uint32_t site, BufferRole role, uintptr_t start, uint64_t size) {
  const HeapBlock block = HeapBlockAt(thread, start);
  if (block.start == 0 || size <= block.end - start) return;
  ReportBufferFault({"past-block", site, role, 0, 0, start + size - block.end, block.end - block.start});
}

}  // namespace rankscope::probe
