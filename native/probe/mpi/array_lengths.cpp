#include "probe/mpi/array_lengths.h"

#include "probe/core/metadata.h"

namespace rankscope::probe::mpi {
namespace {

// Past this length, a site's arrays are noted again only when they have grown by an eighth.
constexpr int kExactLengths = 256;

// Small 8-byte values look like this when they are read as int.
bool IsZeroAtOddPlaces(const Numbers& numbers, int length) {
  if (!numbers || length < 2) return false;
  for (int index = 1; index < length; index += 2) {
    if (numbers[index] != 0) return false;
  }
  return true;
}

int64_t FortranIntegerSize() {
#ifdef MPI_ABI_VERSION
  // A library that has not been told of a Fortran compiler may abort on the question.
  return 0;
#else
  const Datatype* type = library.usable ? FindDatatype(MPI_INTEGER, false) : nullptr;
  return type == nullptr ? 0 : type->size;
#endif
}

}  // namespace

void NoteLongerArrays(uint32_t site, Arrays arrays, int length, const Division* division) {
  const int64_t slack = length > kExactLengths ? length / 8 : 0;
  StoreRelease(longest_arrays[site][static_cast<int>(arrays)], Min<int64_t>(length + slack, INT32_MAX));
  if (!HasRoomForMinorMetadata("the lengths of array arguments")) return;
  MetadataRecord metadata("arguments.length");
  metadata.Number("site", site).Number("arrays", static_cast<int>(arrays)).Number("length", length);
  metadata.Number("fortranInteger", FortranIntegerSize());
  if (division != nullptr) {
    metadata.BeginList("looksWide");
    if (IsZeroAtOddPlaces(division->counts, length)) metadata.Text(nullptr, "counts");
    if (IsZeroAtOddPlaces(division->displacements, length)) metadata.Text(nullptr, "displacements");
    metadata.EndList();
  }
  metadata.Write();
}

void NoteArraysOfCollective(const CallScope& scope, const Operation& operation) {
  const auto note = [&scope](const Division& division, Arrays arrays) {
    if (division.peers != nullptr && division.counts)
      NoteArrayLength(scope, division.peers->size, arrays, &division);
  };
  // In place, an all-to-all ignores its send arguments. A reduction's counts still apply.
  if (!operation.send.in_place || operation.op != nullptr) note(operation.send.division, Arrays::kFirst);
  note(operation.receive.division, Arrays::kSecond);
}

}  // namespace rankscope::probe::mpi
