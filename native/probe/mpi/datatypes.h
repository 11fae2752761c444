#pragma once

#include "probe/mpi/library.h"
#include "probe/mpi/registry.h"
#include "probe/mpi/type_map.h"

namespace rankscope::probe::mpi {

struct Datatype : Registered {
  MPI_Datatype handle;
  int64_t size;
  int64_t extent;
  uint32_t site;       // Where it was made, or 0.
  uint8_t type_class;  // A TypeClass, or 0 if unknown.
  bool uncommitted;
  // These four are set by ReadMap().
  bool has_read_map;
  uint8_t absent_contents;
  TypeMap* map;
  const Lanes* dense_lanes;  // The map's, if the type is dense.
  // These two are set by Describe().
  bool described;
  uint32_t metadata_id;
  uint32_t signature;  // One more than SignatureId(), once that is known.

  // The id of a datatype that, repeated, has this one's type signature; 0 if unknown. Few datatypes have to
  // be recorded for this, however many the program makes. Call it first while the handle is valid.
  RANKSCOPE_INLINE uint32_t SignatureId() {
    const uint32_t known = LoadAcquire(signature);
    return known != 0 ? known - 1 : FindSignature();
  }
  // Learns the layout. Call it while the handle is valid.
  void ReadMap() {
    if (!LoadAcquire(has_read_map)) ReadMapOnce();
  }
  // Likewise, and records it, which only a kept buffer needs.
  void Describe() {
    if (!LoadAcquire(described)) DescribeOnce();
  }
  RANKSCOPE_INLINE bool CanCapture() const { return LoadAcquire(described) && metadata_id != 0; }
  // Of a described type: whether any number of its elements are one run of bytes.
  RANKSCOPE_INLINE bool IsDense() const { return map->dense && extent == size; }

  void ReadMapOnce();
  void DescribeOnce();
  __attribute__((cold)) uint32_t FindSignature();
  void Dispose() { FreeTypeMap(map); }  // NOLINT(readability-make-member-function-const)
};

extern Registry<Datatype> datatypes;

// For a handle that is known to be valid.
Datatype* AddDatatype(MPI_Datatype handle);
Datatype* AddDatatypeIfPredefined(MPI_Datatype handle);

// Asking MPI about an invalid handle would raise an error of the probe's own. So a handle that the probe did
// not see created gives null, unless MPI has just `accepted` it.
RANKSCOPE_INLINE Datatype* FindDatatype(MPI_Datatype handle, bool accepted) {
  if (Datatype* known = datatypes.Find(KeyOf(handle))) return known;
  return accepted ? AddDatatype(handle) : AddDatatypeIfPredefined(handle);
}

}  // namespace rankscope::probe::mpi
