#pragma once

#include "probe/core/thread.h"
#include "probe/mpi/communicators.h"
#include "probe/mpi/datatypes.h"

namespace rankscope::probe::mpi {

// A program's array of int, MPI_Count or MPI_Aint.
class Numbers {
 public:
  Numbers() = default;
  template <class Number>
  Numbers(const Number* numbers)
      : numbers_(numbers), wide_(sizeof(Number) == 8) {}  // NOLINT(google-explicit-constructor)

  explicit operator bool() const { return numbers_ != nullptr; }
  int64_t operator[](int index) const {
    return wide_ ? static_cast<const int64_t*>(numbers_)[index] : static_cast<const int*>(numbers_)[index];
  }

 private:
  const void* numbers_;
  bool wide_;
};

// How a collective's arguments divide a buffer among peers. It points into the caller's arrays.
struct Division {
  const IntList* peers;       // Null for an undivided buffer.
  Numbers counts;             // Without them, each part has the transfer's `count`.
  Numbers displacements;      // Without them, the parts follow each other.
  const MPI_Datatype* types;  // With them, displacements are in bytes.
};

struct Part {
  int64_t displacement;
  int64_t count;
  Datatype* type;
  int32_t peer;
};

// One buffer of a call.
struct Transfer {
  bool used = false;
  bool in_place = false;
  uint16_t array = 0;        // Set by NoteNumpyArrays().
  Datatype* type = nullptr;  // Null until Measure() succeeds.
  Part* parts = nullptr;     // Set by PrepareCapture().
  uint64_t size = 0;
  int64_t count = 0;  // Negative if the program gave a negative one.
  Division division{};
  // The rest is set only if it is used.
  const void* address;
  MPI_Datatype handle;
  uint64_t size_for_null_peers;  // Of the parts whose peer does not exist. Set with `size`, if it is divided.

  RANKSCOPE_INLINE void Set(const void* buffer, int64_t elements, MPI_Datatype datatype) {
    // With no elements MPI need not look at the datatype, so it may be anything.
    used = elements > 0 || (elements == 0 && FindDatatype(datatype, false) != nullptr);
    address = buffer;
    count = elements;
    handle = datatype;
    division.peers = nullptr;
  }

  void Divide(const void* buffer, const IntList& peers, int64_t each, MPI_Datatype datatype) {
    Set(buffer, each, datatype);
    division = {&peers, {}, {}, nullptr};
  }

  void Divide(const void* buffer, const IntList& peers, Numbers counts, Numbers displacements,
              MPI_Datatype datatype, const MPI_Datatype* types = nullptr) {
    Set(buffer, 0, datatype);
    used = static_cast<bool>(counts);
    division = {&peers, counts, displacements, types};
  }

  // Becomes the part of `whole` that belongs to `index`, as MPI_IN_PLACE asks.
  void SetToPartOf(const Transfer& whole, int index);

  // Finds the datatype and the size. See FindDatatype for `accepted`.
  RANKSCOPE_INLINE void Measure(bool accepted) {
    if (!used || type != nullptr) return;
    if (division.peers != nullptr) return MeasureParts(accepted);
    type = datatypes.Retain(FindDatatype(handle, accepted));
    if (type != nullptr) size = count * type->size;
  }

  // Calls `visit(part)` for each peer's part, or once for an undivided buffer. Needs Measure(), and either
  // PrepareCapture() or the caller's arrays.
  template <class Visit>
  void ForEachPart(Visit visit) const {
    if (division.peers == nullptr) return visit(Part{0, count, type, format::kNoPeer});
    int64_t next = 0;
    for (int index = 0; index < division.peers->size; ++index) {
      const Part part = parts != nullptr ? parts[index] : PartAt(index, next);
      next += part.count;
      visit(part);
    }
  }

  // Takes all that a capture will need from the handles and the caller's arrays, which may not last.
  void PrepareCapture();

  // Writes the first `limit` of the first `moved` bytes to the history.
  void Capture(Thread& thread, const format::Call& call, format::Direction direction, uint64_t moved,
               uint64_t limit) const;

  // Puts a small buffer among the thread's recent ones. This is on the hot path.
  RANKSCOPE_INLINE void CaptureRecent(Thread& thread, const format::Call& call, format::Direction direction,
                                      uint64_t moved) const {
    if (moved > format::kRecentCaptureBytes || division.peers != nullptr || !type->CanCapture()) return;
    const uint64_t ordinal = thread.file->header.captures + 1;
    format::RecentCapture& recent = thread.file->recent_captures[ordinal % format::kRecentCaptures];
    if (type->IsDense()) {
      if (!thread.CanRead(address, moved)) return;
      memcpy(recent.bytes, address, moved);
    } else if (!Gather(thread, recent.bytes, moved)) {
      return;
    }
    recent.call = call;
    recent.buffer = Describe(direction, moved, moved);
    StoreRelease(thread.file->header.captures, ordinal);
  }

  RANKSCOPE_INLINE void Release() const {
    if (parts != nullptr) ReleaseParts();
    datatypes.Release(type);
  }

  // Calls `visit(address, size)` for each run of the first `size_wanted` bytes, in packed order, until it
  // returns false. Returns how many bytes were visited. Needs PrepareCapture().
  template <class Visit>
  uint64_t ForEachRun(uint64_t size_wanted, Visit visit) const {
    const Part whole{0, count, type, format::kNoPeer};
    const Part* list = parts != nullptr ? parts : &whole;
    const int length = parts != nullptr ? division.peers->size : 1;
    uint64_t remaining = size_wanted;
    for (const Part* part = list; part != list + length && remaining > 0; ++part) {
      const uintptr_t start = reinterpret_cast<uintptr_t>(address) + part->displacement;
      if (!mpi::ForEachRun(*part->type->map, start, part->count, remaining, visit)) break;
    }
    return size_wanted - remaining;
  }

  bool CanCapture() const;

  RANKSCOPE_INLINE format::Buffer Describe(format::Direction direction, uint64_t moved,
                                           uint64_t captured) const {
    const uint16_t flags = in_place ? format::kInPlace : 0;
    return {reinterpret_cast<uintptr_t>(address), moved, captured, type->metadata_id, direction, flags};
  }

 private:
  int64_t CountOfPart(int index) const {
    return division.counts ? Max<int64_t>(0, division.counts[index]) : count;
  }
  // `next` is the number of elements in the parts before it.
  Part PartAt(int index, int64_t next) const;
  void MeasureParts(bool accepted);
  void ReleaseParts() const;
  bool Gather(Thread& thread, uint8_t* destination, uint64_t moved) const;
};

}  // namespace rankscope::probe::mpi
