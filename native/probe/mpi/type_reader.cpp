#include "probe/mpi/type_reader.h"

#include <cstdio>

#include "probe/mpi/predefined_types.h"
#include "probe/mpi/type_contents.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxNesting = 64;
// Values of the MPI-1 Fortran constructors, which headers since MPI 3 need not name.
#ifdef OPEN_MPI
constexpr int kHvectorInteger = MPI_COMBINER_HVECTOR - 1;
constexpr int kHindexedInteger = MPI_COMBINER_HINDEXED - 1;
constexpr int kStructInteger = MPI_COMBINER_STRUCT - 1;
#elif defined(MPI_ABI_VERSION)
// It has none.
constexpr int kHvectorInteger = -1;
constexpr int kHindexedInteger = -2;
constexpr int kStructInteger = -3;
#else
constexpr int kHvectorInteger = MPI_COMBINER_HVECTOR_INTEGER;
constexpr int kHindexedInteger = MPI_COMBINER_HINDEXED_INTEGER;
constexpr int kStructInteger = MPI_COMBINER_STRUCT_INTEGER;
#endif

TypeMap* Read(MPI_Datatype handle, int depth);

int64_t SizeOf(MPI_Datatype handle) {
  MPI_Count size = 0;
  library.Type_size_x(handle, &size);
  return size;
}

TypeMap* Scalar(const char* name, int64_t size) {
  TypeMap* map = NewTypeMap(nullptr, 0);
  if (map == nullptr) return nullptr;
  (void)snprintf(map->name, sizeof map->name, "%s", name);
  map->size = map->extent = size;
  map->dense = true;
  return map;
}

TypeMap* Pair(const PredefinedType& type) {
  const PredefinedType* value = FindPredefinedType(type.value_name);
  TypeMap* map = value == nullptr ? nullptr : NewTypeMap(nullptr, 2);
  if (map == nullptr) return nullptr;
  MPI_Count start = 0;
  MPI_Count span = 0;
  library.Type_get_true_extent_x(type.handle, &start, &span);
  const int64_t value_size = SizeOf(value->handle);
  const int64_t index_size = SizeOf(type.handle) - value_size;
  (void)snprintf(map->name, sizeof map->name, "%s", type.name);
  map->blocks[0] = {0, 1, Scalar(type.value_name, value_size)};
  map->blocks[1] = {span - index_size, 1, Scalar(type.index_name, index_size)};
  return FinishTypeMap(map);
}

TypeMap* Named(MPI_Datatype handle) {
  const PredefinedType* type = FindPredefinedType(handle);
  if (type != nullptr) return type->value_name != nullptr ? Pair(*type) : Scalar(type->name, SizeOf(handle));
  char name[MPI_MAX_OBJECT_NAME] = {};
  int length = 0;
  library.Type_get_name(handle, name, &length);
  return Scalar(name, SizeOf(handle));
}

// The type of a Fortran kind, under the name of the predefined type with the same bits.
TypeMap* FortranKind(MPI_Datatype handle, const char* family, int parts, int64_t precision) {
  constexpr int64_t kExtendedDigits = 18;
  const int64_t size = SizeOf(handle);
  if (parts > 0 && size / parts == 16 && precision <= kExtendedDigits) {
    return Scalar(parts == 1 ? "MPI_LONG_DOUBLE" : "MPI_C_LONG_DOUBLE_COMPLEX", size);
  }
  char name[32];
  (void)snprintf(name, sizeof name, "%s%d", family, static_cast<int>(size));
  return Scalar(name, size);
}

TypeMap* Repeated(const char* combiner, int64_t repeat, int64_t stride, TypeBlock block) {
  TypeMap* map = NewTypeMap(combiner, 1);
  if (map == nullptr) return nullptr;
  map->repeat = repeat;
  map->stride = stride;
  map->blocks[0] = block;
  return FinishTypeMap(map);
}

// The indexed family. `unit` scales the displacements to bytes.
TypeMap* Indexed(const char* combiner, const TypeContents& contents, TypeMap* child, bool one_length,
                 int64_t unit) {
  const int64_t count = contents[0];
  if (count == 0) return Repeated(combiner, 1, 0, {0, 0, child});
  TypeMap* map = NewTypeMap(combiner, count);
  const int64_t displacements = one_length ? 2 : 1 + count;
  for (int64_t index = 0; map != nullptr && index < count; ++index) {
    map->blocks[index] = {contents[displacements + index] * unit, contents[one_length ? 1 : 1 + index],
                          child};
  }
  return FinishTypeMap(map);
}

TypeMap* Struct(const TypeContents& contents, int depth) {
  const int64_t count = contents[0];
  TypeMap* map = NewTypeMap("struct", count);
  for (int64_t index = 0; map != nullptr && index < count; ++index) {
    const bool repeated = index > 0 && contents.type(index) == contents.type(index - 1);
    TypeMap* type = repeated ? map->blocks[index - 1].type : Read(contents.type(index), depth + 1);
    map->blocks[index] = {contents[1 + count + index], contents[1 + index], type};
  }
  return FinishTypeMap(map);
}

TypeMap* WithExtent(TypeMap* map, int64_t extent) {
  if (map != nullptr) map->extent = extent;
  return map;
}

// One dimension of a darray: runs of `run` elements, `period` apart from `first`, the last one cut at
// `length`. MPI hands out each child once, so a cut run needs a second copy of it.
template <class MakeChild>
TypeMap* Distributed(int64_t length, int64_t first, int64_t run, int64_t period, MakeChild make_child) {
  TypeMap* child = make_child();
  if (child == nullptr) return nullptr;
  const int64_t unit = child->extent;
  const int64_t whole_runs = first + run > length ? 0 : (length - first - run) / period + 1;
  const int64_t rest_start = first + whole_runs * period;
  const int64_t rest = Max<int64_t>(0, length - rest_start);
  TypeMap* map = whole_runs == 0
                     ? Repeated("dimension", 1, 0, {first * unit, rest, child})
                     : Repeated("dimension", whole_runs, period * unit, {first * unit, run, child});
  if (whole_runs > 0 && rest > 0) {
    TypeMap* runs = WithExtent(map, length * unit);
    map = NewTypeMap("dimension", 2);
    if (map == nullptr) return nullptr;
    map->blocks[0] = {0, 1, runs};
    map->blocks[1] = {rest_start * unit, rest, make_child()};
    map = FinishTypeMap(map);
  }
  return WithExtent(map, length * unit);
}

// `level` counts dimensions from the slowest.
TypeMap* Darray(const TypeContents& contents, int64_t level, int depth) {
  const int64_t dimensions = contents[2];
  if (level == dimensions) return Read(contents.type(0), depth + 1);
  if (depth > kMaxNesting) return nullptr;
  const int64_t axis = contents[3 + 4 * dimensions] == MPI_ORDER_C ? level : dimensions - 1 - level;
  const auto argument = [&](int array, int64_t index) { return contents[3 + array * dimensions + index]; };
  const int64_t length = argument(0, axis);
  const int64_t distribution = argument(1, axis);
  const int64_t processes = argument(3, axis);

  int64_t coordinate = contents[1];  // The process grid is row-major in either order.
  for (int64_t later = dimensions - 1; later > axis; --later) coordinate /= argument(3, later);
  coordinate %= processes;

  int64_t run = argument(2, axis);
  if (distribution == MPI_DISTRIBUTE_NONE || run == MPI_DISTRIBUTE_DFLT_DARG) {
    run = distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (length + processes - 1) / processes;
  }
  run = Max<int64_t>(run, 1);
  return Distributed(length, coordinate * run, run, run * processes,
                     [&] { return Darray(contents, level + 1, depth + 2); });
}

TypeMap* Subarray(const TypeContents& contents, int depth) {
  const int64_t dimensions = contents[0];
  const bool row_major = contents[1 + 3 * dimensions] == MPI_ORDER_C;
  TypeMap* map = Read(contents.type(0), depth + static_cast<int>(dimensions));
  for (int64_t step = 0; map != nullptr && step < dimensions; ++step) {
    const int64_t axis = row_major ? dimensions - 1 - step : step;
    const int64_t unit = map->extent;
    const TypeBlock block{contents[1 + 2 * dimensions + axis] * unit, contents[1 + dimensions + axis], map};
    map = WithExtent(Repeated("dimension", 1, 0, block), contents[1 + axis] * unit);
  }
  return map;
}

TypeMap* Renamed(const char* combiner, TypeMap* map) {
  if (map != nullptr) map->combiner = combiner;
  return map;
}

TypeMap* FromOneChild(const TypeContents& contents, TypeMap* child) {
  if (child == nullptr) return nullptr;
  switch (contents.combiner()) {
    case MPI_COMBINER_DUP:
      return Repeated("dup", 1, 0, {0, 1, child});
    case MPI_COMBINER_RESIZED:
      return Repeated("resized", 1, 0, {0, 1, child});
    case MPI_COMBINER_CONTIGUOUS:
      return Repeated("contiguous", 1, 0, {0, contents[0], child});
    case MPI_COMBINER_VECTOR:
      return Repeated("vector", contents[0], contents[2] * child->extent, {0, contents[1], child});
    case kHvectorInteger:
    case MPI_COMBINER_HVECTOR:
      return Repeated("hvector", contents[0], contents[2], {0, contents[1], child});
    case MPI_COMBINER_INDEXED:
      return Indexed("indexed", contents, child, false, child->extent);
    case kHindexedInteger:
    case MPI_COMBINER_HINDEXED:
      return Indexed("hindexed", contents, child, false, 1);
    case MPI_COMBINER_INDEXED_BLOCK:
      return Indexed("indexed_block", contents, child, true, child->extent);
    case MPI_COMBINER_HINDEXED_BLOCK:
      return Indexed("hindexed_block", contents, child, true, 1);
    default:
      FreeTypeMap(child);
      return nullptr;
  }
}

TypeMap* Construct(MPI_Datatype handle, int depth) {
  const TypeContents contents(handle);
  if (!contents.valid()) return nullptr;
  switch (contents.combiner()) {
    case MPI_COMBINER_NAMED:
      return Named(handle);
    case MPI_COMBINER_F90_INTEGER:
      return FortranKind(handle, "MPI_INTEGER", 0, 0);
    case MPI_COMBINER_F90_REAL:
      return FortranKind(handle, "MPI_REAL", 1, contents[0]);
    case MPI_COMBINER_F90_COMPLEX:
      return FortranKind(handle, "MPI_COMPLEX", 2, contents[0]);
    case kStructInteger:
    case MPI_COMBINER_STRUCT:
      return Struct(contents, depth);
    case MPI_COMBINER_SUBARRAY:
      return Renamed("subarray", Subarray(contents, depth));
    case MPI_COMBINER_DARRAY:
      return Renamed("darray", Darray(contents, 0, depth));
    default:
      return contents.type_count() == 1 ? FromOneChild(contents, Read(contents.type(0), depth + 1)) : nullptr;
  }
}

void ReadName(MPI_Datatype handle, TypeMap& map) {
  char name[MPI_MAX_OBJECT_NAME] = {};
  int length = 0;
  library.Type_get_name(handle, name, &length);
  // Open MPI names its copies after their originals, and MPI_Type_get_contents hands out copies.
  const char* given = name;
  while (strncmp(given, "Dup ", 4) == 0) given += 4;
  if (strncmp(given, "MPI_", 4) != 0) memcpy(map.name, given, strnlen(given, sizeof map.name - 1));
}

TypeMap* Read(MPI_Datatype handle, int depth) {
  TypeMap* map = depth > kMaxNesting ? nullptr : Construct(handle, depth);
  if (map == nullptr) return nullptr;
  // A map that disagrees with MPI would read bytes that the program never offered.
  if (map->size != SizeOf(handle)) {
    FreeTypeMap(map);
    return nullptr;
  }
  MPI_Count lower_bound = 0;
  MPI_Count extent = 0;
  library.Type_get_extent_x(handle, &lower_bound, &extent);
  map->lower_bound = lower_bound;
  map->extent = extent;
  // Open MPI takes a stride of -1 byte to mean that the blocks follow each other, and its bounds show that.
  if (map->stride == -1 && map->repeat > 1 && lower_bound >= map->blocks[0].type->lower_bound) {
    map->stride = map->blocks[0].count * map->blocks[0].type->extent;
  }
  if (map->combiner != nullptr) ReadName(handle, *map);
  return map;
}

}  // namespace

TypeMap* ReadTypeMap(MPI_Datatype handle) { return Read(handle, 0); }

}  // namespace rankscope::probe::mpi
