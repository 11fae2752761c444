#include "probe/mpi/transfer.h"

#include "probe/core/history.h"
#include "probe/core/metadata.h"

namespace rankscope::probe::mpi {
namespace {

bool BeginsInDeviceMemory(const Transfer& transfer) {
  return transfer.ForEachRun(1, [](const void* run, uint64_t) {
    return IsDeviceMemory(reinterpret_cast<uintptr_t>(run));
  }) != 0;
}

// Tells the host, once, that this site's values pass without being looked at.
void NoteDeviceSite(uint32_t site) {
  static bool noted[format::kMaxSites];
  if (!__atomic_exchange_n(&noted[site], true, __ATOMIC_RELAXED))
    MetadataRecord("site.device-memory").Number("site", site).Write();
}

}  // namespace

void Transfer::SetToPartOf(const Transfer& whole, int index) {
  const Datatype* element = whole.used ? FindDatatype(whole.handle, false) : nullptr;
  if (element == nullptr) return;
  const int64_t start =
      whole.division.displacements ? whole.division.displacements[index] : index * whole.count;
  Set(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(whole.address) + start * element->extent),
      whole.CountOfPart(index), whole.handle);
  in_place = true;
}

void Transfer::MeasureParts(bool accepted) {
  Datatype* first = division.types == nullptr ? FindDatatype(handle, false) : nullptr;
  uint64_t total = 0;
  size_for_null_peers = 0;
  for (int index = 0; index < division.peers->size; ++index) {
    const int64_t elements = CountOfPart(index);
    if (division.counts && division.counts[index] < 0 && division.peers->items[index] >= 0) {
      count = division.counts[index];
    }
    if (elements == 0) continue;
    Datatype* element = FindDatatype(division.types == nullptr ? handle : division.types[index], accepted);
    if (element == nullptr) return;
    if (first == nullptr) first = element;
    total += elements * element->size;
    if (division.peers->items[index] < 0) size_for_null_peers += elements * element->size;
  }
  type = datatypes.Retain(first);
  size = total;
}

void Transfer::PrepareCapture() {
  if (type == nullptr) return;
  type->Describe();
  if (division.peers == nullptr || parts != nullptr) return;
  parts = Allocate<Part>(division.peers->size);
  int64_t next = 0;
  for (int index = 0; parts != nullptr && index < division.peers->size; ++index) {
    parts[index] = PartAt(index, next);
    datatypes.Retain(parts[index].type)->Describe();
    next += parts[index].count;
  }
}

Part Transfer::PartAt(int index, int64_t next) const {
  const int64_t elements = CountOfPart(index);
  const bool own_type = division.types != nullptr && elements > 0;
  Datatype* found = own_type ? FindDatatype(division.types[index], false) : nullptr;
  Datatype* element = found != nullptr ? found : type;
  const int64_t start = division.displacements ? division.displacements[index] : next;
  const int64_t unit = division.types != nullptr ? 1 : element->extent;
  return {start * unit, elements, element, division.peers->items[index]};
}

bool Transfer::CanCapture() const {
  if (type == nullptr || !type->CanCapture()) return false;
  if (division.peers == nullptr) return true;
  for (int index = 0; parts != nullptr && index < division.peers->size; ++index) {
    if (!parts[index].type->CanCapture()) return false;
  }
  return parts != nullptr;
}

void Transfer::Capture(Thread& thread, const format::Call& call, format::Direction direction, uint64_t moved,
                       uint64_t limit) const {
  if (!CanCapture()) return;
  // A cut falls between elements, unless not even one fits.
  if (limit < moved && limit >= static_cast<uint64_t>(type->size) && type->size > 0)
    limit -= limit % type->size;
  const uint64_t readable = ForEachRun(
      Min(moved, limit), [&thread](const void* run, uint64_t length) { return thread.CanRead(run, length); });

  format::Buffer buffer = Describe(direction, moved, readable);
  buffer.flags |= array << format::kBufferArrayShift;
  if (readable == 0 && moved > 0 && BeginsInDeviceMemory(*this)) {
    NoteDeviceSite(call.site);
    buffer.flags |= format::kOnDevice;
  }

  if (parts == nullptr && type->IsDense()) return KeepCapture(call, buffer, address);
  const int part_count = parts == nullptr ? 0 : division.peers->size;
  CaptureWriter writer(call, buffer, part_count);
  for (int index = 0; index < part_count; ++index) {
    const Part& part = parts[index];
    const format::Block block{part.displacement, static_cast<uint64_t>(part.count), part.type->metadata_id,
                              part.peer};
    writer.Append(&block, sizeof block);
  }
  ForEachRun(readable, [&writer](const void* run, uint64_t length) {
    writer.Append(run, length);
    return true;
  });
}

bool Transfer::Gather(Thread& thread, uint8_t* destination, uint64_t moved) const {
  return moved == ForEachRun(moved, [&](const void* run, uint64_t length) {
           if (!thread.CanRead(run, length)) return false;
           memcpy(destination, run, length);
           destination += length;
           return true;
         });
}

void Transfer::ReleaseParts() const {
  for (int index = 0; index < division.peers->size; ++index) datatypes.Release(parts[index].type);
  free(parts);
}

}  // namespace rankscope::probe::mpi
