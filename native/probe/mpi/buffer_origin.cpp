#include "probe/mpi/buffer_origin.h"

#include "probe/core/cuda.h"
#include "probe/core/routes.h"
#include "probe/mpi/far_displacements.h"

namespace rankscope::probe::mpi {
namespace {

// A site's first buffers are traced if they differ in any way; later ones only for a new datatype or a count
// that has doubled.
constexpr uint8_t kFirstNotes = 4;
constexpr uint8_t kMaxNotes = 12;
constexpr int64_t kNotOneRun = -1;

struct LastNoted {
  const void* address;
  int64_t count;
};

Mutex mutex;
Map<LastNoted> noted;  // By site, direction and datatype.

bool IsWorthNoting(const Site& site, int side, const Transfer& transfer, int64_t count) {
  const Lock lock(mutex, library.threads_overlap);
  LastNoted* last = noted.Insert(Hash(2 * uint64_t{site.id} + side, transfer.type->metadata_id));
  if (last == nullptr) return false;
  const bool differs = last->address != transfer.address || count > last->count;
  const bool has_doubled = count > 0 && count / 2 >= last->count;
  const bool is_worth_noting =
      last->address == nullptr || (site.buffers_noted[side] < kFirstNotes ? differs : has_doubled);
  if (is_worth_noting) *last = {transfer.address, Max(count, last->count)};
  return is_worth_noting;
}

void Note(CallScope& scope, const Transfer& transfer, int side, const char* direction) {
  Site& site = scope.site();
  if (site.buffers_noted[side] >= kMaxNotes || transfer.size == 0 || !transfer.CanCapture()) return;
  // MPI_BOTTOM is no variable, and a w collective has no one datatype.
  if (transfer.address == nullptr || (transfer.parts != nullptr && transfer.division.types != nullptr))
    return;
  const int64_t count = ElementsOf(transfer);
  if (!IsWorthNoting(site, side, transfer, count) || !HasRoomForMinorMetadata("the variables behind buffers"))
    return;
  ++site.buffers_noted[side];
  const auto address = reinterpret_cast<uintptr_t>(transfer.address);
  MetadataRecord metadata("buffer.origin");
  metadata.Number("site", site.id).Text("direction", direction).Hex("address", address);
  metadata.Number("datatype", transfer.type->metadata_id).Number("count", count);
  AddRoutesTo(metadata, address, site.return_address);
  metadata.Write();
}

}  // namespace

int64_t ElementsOf(const Transfer& transfer) {
  if (transfer.parts == nullptr) return transfer.count;
  int64_t passed = 0;
  int64_t touched = 0;
  for (int index = 0; index < transfer.division.peers->size; ++index) {
    const Part& part = transfer.parts[index];
    if (part.count == 0) continue;
    if (part.displacement != passed * transfer.type->extent) return kNotOneRun;
    passed += part.count;
    if (part.peer >= 0) touched = passed;
  }
  return touched;
}

void NoteBufferOrigins(CallScope& scope, const Operation& operation) {
  // A program built with -pg does not tell of its loads.
  if (scope.call().number == 1) NoteLibraryLoad();
  CheckDisplacements(scope, operation.send, "send");
  CheckDisplacements(scope, operation.receive, "receive");
  Note(scope, operation.send, 0, "send");
  Note(scope, operation.receive, 1, "receive");
}

}  // namespace rankscope::probe::mpi
