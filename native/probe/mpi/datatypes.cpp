#include "probe/mpi/datatypes.h"

#include "probe/core/metadata.h"
#include "probe/mpi/predefined_types.h"
#include "probe/mpi/reduction_lanes.h"
#include "probe/mpi/type_reader.h"

namespace rankscope::probe::mpi {

Registry<Datatype> datatypes;

Datatype* AddDatatype(MPI_Datatype handle) {
  Datatype* type = datatypes.Create();
  if (type == nullptr) return nullptr;
  MPI_Count size = 0;
  MPI_Count lower_bound = 0;
  MPI_Count extent = 0;
  library.Type_size_x(handle, &size);
  library.Type_get_extent_x(handle, &lower_bound, &extent);
  type->handle = handle;
  type->size = size;
  type->extent = extent;
  const PredefinedType* predefined = FindPredefinedType(handle);
  type->permanent = predefined != nullptr;
  if (type->permanent) type->type_class = ClassOf(*predefined);
  if (type->permanent) type->Describe();
  if (type->permanent) type->signature = type->metadata_id + 1;
  datatypes.Add(KeyOf(handle), type);
  return type;
}

Datatype* AddDatatypeIfPredefined(MPI_Datatype handle) {
  return FindPredefinedType(handle) == nullptr ? nullptr : AddDatatype(handle);
}

void Datatype::ReadMapOnce() {
  static Mutex mutex;
  const Lock lock(mutex);
  if (has_read_map) return;
  map = ReadTypeMap(handle);
  if (map != nullptr) {
    ClassifyContents(*map);
    StoreRelease(absent_contents, kAnyContents & ~map->contents);
    if (IsDense()) StoreRelease(dense_lanes, map->lanes);
  }
  StoreRelease(has_read_map, true);
}

uint32_t Datatype::FindSignature() {
  ReadMap();
  const uint32_t id = map == nullptr ? 0 : DeclareSignature(*map);
  StoreRelease(signature, id + 1);
  return id;
}

void Datatype::DescribeOnce() {
  ReadMap();
  static Mutex mutex;
  const Lock lock(mutex);
  if (described) return;
  metadata_id = map == nullptr ? 0 : DeclareTypeMap(*map);
  static bool reported;
  if (map == nullptr && !reported) {
    reported = true;
    MetadataRecord("unlisted")
        .Text("what", "buffers whose datatype nests more than 64 deep or could not be read")
        .Write();
  }
  StoreRelease(described, true);
}

}  // namespace rankscope::probe::mpi
