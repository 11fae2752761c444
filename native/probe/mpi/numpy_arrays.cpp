#include "probe/mpi/numpy_arrays.h"

#include <cerrno>

#include "probe/mpi/buffer_origin.h"
#include "probe/mpi/mpi4py_buffers.h"
#include "probe/mpi/numpy_dtype.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxAxes = 32;
constexpr uint32_t kFirstCalls = 16;
// So that a site whose shapes keep changing leaves ids for the others.
constexpr uint32_t kMaxArraysPerSite = 256;
constexpr size_t kRecordBytes = 32 << 10;

// Later calls may take one part in `share` of the process's time, and a burst more.
struct Allowance {
  uint64_t share;
  uint64_t burst_milliseconds;
};

constexpr Allowance kSampled{200, 10};
constexpr Allowance kFull{5, 1000};

struct SiteState {
  uintptr_t return_address;  // Into mpi4py; 0 for a site that is not looked at again.
  bool has_views;
  uint32_t calls;
  uint32_t arrays;
};

Mutex mutex;
Map<SiteState> sites;
Map<uint16_t> ids;  // By the hash of the record.
uint16_t last_id;
uint64_t paid_until;
char record_text[kRecordBytes];

// The start of PyArrayObject, in NumPy 1 and 2.
struct ArrayObject {
  ObjectHead head;
  uintptr_t data;
  int32_t axes;
  uintptr_t shape;
  uintptr_t strides;
  uintptr_t base;
  uintptr_t dtype;
};

// Null if there is none, or if two objects that may differ in shape start there.
const BufferView* ViewAt(const BufferViews& views, const void* address) {
  const BufferView* found = nullptr;
  for (const BufferView* view = views.items; view != views.items + views.count; ++view) {
    if (view->address != reinterpret_cast<uintptr_t>(address)) continue;
    if (found != nullptr && found->owner != view->owner) return nullptr;
    found = view;
  }
  return found;
}

// Whether the elements fill the view without gaps, with the last axis or the first as the fastest.
bool IsContiguous(const BufferView& view, const int64_t* shape, const int64_t* strides,
                  bool last_is_fastest) {
  int64_t size = view.item_size;
  for (int step = 0; step < view.axes; ++step) {
    const int axis = last_is_fastest ? view.axes - 1 - step : step;
    if (shape[axis] != 1 && strides[axis] != size) return false;
    if (__builtin_mul_overflow(size, shape[axis], &size)) return false;
  }
  return size == view.size;
}

bool AddArray(MetadataRecord& metadata, const BufferView& view, const Transfer& transfer) {
  ArrayObject array{};
  if (view.axes < 0 || view.axes > kMaxAxes || !Read(view.owner, array)) return false;
  if (array.data != view.address || array.axes != view.axes || !DerivesFrom(array.head.type, "numpy.ndarray"))
    return false;
  int64_t shape[kMaxAxes];
  int64_t strides[kMaxAxes];
  const size_t bytes = view.axes * sizeof(int64_t);
  if (ReadMemory(view.shape, shape, bytes) != bytes || ReadMemory(view.strides, strides, bytes) != bytes)
    return false;
  const bool is_c_order = IsContiguous(view, shape, strides, true);
  if (!is_c_order && !IsContiguous(view, shape, strides, false)) return false;
  metadata.Number("datatype", transfer.type->metadata_id).BeginList("shape");
  for (int axis = 0; axis < view.axes; ++axis) metadata.Number(nullptr, shape[axis]);
  metadata.EndList().Text("order", is_c_order ? "C" : "F");
  metadata.Flag("whole", ElementsOf(transfer) * transfer.type->extent == view.size);
  return AddDtype(metadata, "dtype", array.dtype);
}

// 0 if the view is of no array that can be read.
uint64_t HashOfArray(const BufferView& view, const Transfer& transfer) {
  MetadataRecord metadata("array", record_text, sizeof record_text);
  if (!AddArray(metadata, view, transfer) || metadata.room() < 64) return 0;
  const size_t length = metadata.Finish();
  uint64_t hash = 0;
  for (size_t index = 0; index < length; ++index) hash = Hash(hash, record_text[index]);
  return hash | 1;
}

// An address says nothing about the array that is there now, so each is read anew and known by its
// description.
uint16_t IdOfArray(const BufferViews& views, const Transfer& transfer, SiteState& site) {
  const bool is_plain = transfer.size > 0 && transfer.CanCapture() &&
                        (transfer.parts == nullptr || transfer.division.types == nullptr);
  const BufferView* view = is_plain ? ViewAt(views, transfer.address) : nullptr;
  const uint64_t hash = view == nullptr ? 0 : HashOfArray(*view, transfer);
  if (hash == 0) return 0;
  if (const uint16_t* known = ids.Find(hash)) return *known;
  if (last_id == format::kMaxArrays || site.arrays == kMaxArraysPerSite ||
      !HasRoomForMinorMetadata("the variables behind buffers"))
    return 0;
  MetadataRecord metadata("array");
  uint16_t* id = AddArray(metadata, *view, transfer) ? ids.Insert(hash) : nullptr;
  if (id == nullptr) return 0;
  ++site.arrays;
  *id = ++last_id;
  metadata.Number("id", *id).Write();
  return *id;
}

}  // namespace

bool MayHaveNumpyArrays(uint32_t site) {
  const Lock lock(mutex, library.threads_overlap);
  const SiteState* state = sites.Find(site);
  return state != nullptr && state->return_address != 0;
}

void NoteNumpyArrays(CallScope& scope, Operation& operation) {
  if (operation.largest_buffer() == 0) return;
  const Lock lock(mutex, library.threads_overlap);
  SiteState* site = sites.Insert(scope.site().id);
  if (site == nullptr || (site->calls > 0 && site->return_address == 0)) return;
  const uint64_t start = Ticks();
  const bool is_free = site->calls < kFirstCalls;
  const auto [share, burst_milliseconds] = process.full_capture ? kFull : kSampled;
  if (!is_free && paid_until > start + share * burst_milliseconds * process.ticks_per_millisecond) return;

  const int saved_errno = errno;
  if (site->calls == 0) site->return_address = FindMpi4pyReturnAddress();
  site->calls = Min(site->calls + 1, kFirstCalls);
  if (site->return_address != 0) {
    BufferViews views;
    FindBufferViews(site->return_address, views);
    operation.send.array = IdOfArray(views, operation.send, *site);
    operation.receive.array = IdOfArray(views, operation.receive, *site);
    site->has_views = site->has_views || views.count > 0;
    // As in the lower-case methods, which would only use up the allowance.
    if (!site->has_views && site->calls == kFirstCalls) site->return_address = 0;
  }
  errno = saved_errno;
  // The thread may have lost its core meanwhile, which is not this work's cost.
  if (!is_free)
    paid_until = Max(paid_until, start) + share * Min(Ticks() - start, process.ticks_per_millisecond);
}

}  // namespace rankscope::probe::mpi
