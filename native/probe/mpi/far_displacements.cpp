#include "probe/mpi/far_displacements.h"

#include "probe/core/metadata.h"

namespace rankscope::probe::mpi {
namespace {

// Nearer than this, it may be a receive that was posted longer than its message.
constexpr int64_t kFar = int64_t{1} << 31;
constexpr int kRunsTried = 256;

bool is_reported[format::kMaxSites];

bool IsFar(int64_t distance) { return distance <= -kFar || distance >= kFar; }

// Level Zero's device memory has such addresses, and no mapping. A negative int has more leading ones.
bool MayBeOnDevice(uintptr_t address) {
  return (address >> 56 == 0xff && address >> 48 != 0xffff) || IsDeviceMemory(address);
}

}  // namespace

void CheckDisplacements(const CallScope& scope, const Transfer& transfer, const char* direction) {
  const uint32_t site = scope.site().id;
  const Datatype* type = transfer.type;
  if (type == nullptr || type->site == 0 || type->uncommitted || transfer.size == 0 ||
      transfer.parts != nullptr || !transfer.CanCapture() || LoadAcquire(is_reported[site]))
    return;
  MPI_Count start = 0;
  MPI_Count span = 0;
  library.Type_get_true_extent_x(transfer.handle, &start, &span);
  const auto buffer = reinterpret_cast<uintptr_t>(transfer.address);
  // A null buffer whose data starts in the first page has its own report.
  const bool is_absolute = buffer == 0 && static_cast<uint64_t>(start) >= Thread::kPageSize;
  if (!is_absolute && (buffer == 0 || !(IsFar(start) || IsFar(start + span)))) return;
  if (!is_absolute && !scope.thread().CanRead(transfer.address, 1)) return;

  int tried = 0;
  transfer.ForEachRun(type->size, [&](const void* run, uint64_t /*size*/) {
    const auto address = reinterpret_cast<uintptr_t>(run);
    const auto distance = static_cast<int64_t>(address - buffer);
    if ((!is_absolute && !IsFar(distance)) || scope.thread().CanRead(run, 1) || MayBeOnDevice(address))
      return ++tried < kRunsTried;
    StoreRelease(is_reported[site], true);
    MetadataRecord metadata("arguments.displacement");
    metadata.Number("site", site).Text("direction", direction).Number("type", type->site);
    metadata.Hex("displacement", distance).Flag("isAbsolute", is_absolute).Write();
    return false;
  });
}

}  // namespace rankscope::probe::mpi
