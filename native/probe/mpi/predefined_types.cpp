#include "probe/mpi/predefined_types.h"

namespace rankscope::probe::mpi {
namespace {

constexpr size_t kMaxTypes = 80;

PredefinedType types[kMaxTypes];
size_t type_count;

}  // namespace

TypeClass ClassOf(const PredefinedType& type) {
  const auto has = [&type](const char* word) { return strstr(type.name, word) != nullptr; };
  if (type.value_name != nullptr) return kPairClass;
  if (has("COMPLEX")) return kComplexClass;
  if (has("BOOL") || has("LOGICAL")) return kLogicalClass;
  return has("FLOAT") || has("DOUBLE") || has("REAL") ? kRealClass : kIntegerClass;
}

void ListPredefinedTypes() {
#define SCALAR(name) \
  { name, #name, nullptr, nullptr }
#define PAIR(name, value, index) \
  { name, #name, #value, #index }
  // clang-format off
  const PredefinedType all[] = {
    SCALAR(MPI_CHAR), SCALAR(MPI_SIGNED_CHAR), SCALAR(MPI_UNSIGNED_CHAR), SCALAR(MPI_BYTE),
    SCALAR(MPI_PACKED), SCALAR(MPI_WCHAR), SCALAR(MPI_SHORT), SCALAR(MPI_UNSIGNED_SHORT), SCALAR(MPI_INT),
    SCALAR(MPI_UNSIGNED), SCALAR(MPI_LONG), SCALAR(MPI_UNSIGNED_LONG), SCALAR(MPI_LONG_LONG),
    SCALAR(MPI_UNSIGNED_LONG_LONG), SCALAR(MPI_FLOAT), SCALAR(MPI_DOUBLE), SCALAR(MPI_LONG_DOUBLE),
    SCALAR(MPI_INT8_T), SCALAR(MPI_INT16_T), SCALAR(MPI_INT32_T), SCALAR(MPI_INT64_T), SCALAR(MPI_UINT8_T),
    SCALAR(MPI_UINT16_T), SCALAR(MPI_UINT32_T), SCALAR(MPI_UINT64_T), SCALAR(MPI_AINT), SCALAR(MPI_OFFSET),
    SCALAR(MPI_COUNT), SCALAR(MPI_C_BOOL), SCALAR(MPI_C_FLOAT_COMPLEX), SCALAR(MPI_C_DOUBLE_COMPLEX),
    SCALAR(MPI_C_LONG_DOUBLE_COMPLEX), SCALAR(MPI_CXX_BOOL), SCALAR(MPI_CXX_FLOAT_COMPLEX),
    SCALAR(MPI_CXX_DOUBLE_COMPLEX), SCALAR(MPI_CXX_LONG_DOUBLE_COMPLEX), SCALAR(MPI_CHARACTER),
    SCALAR(MPI_LOGICAL), SCALAR(MPI_INTEGER), SCALAR(MPI_INTEGER1), SCALAR(MPI_INTEGER2),
    SCALAR(MPI_INTEGER4), SCALAR(MPI_INTEGER8), SCALAR(MPI_REAL), SCALAR(MPI_REAL4), SCALAR(MPI_REAL8),
    SCALAR(MPI_REAL16), SCALAR(MPI_DOUBLE_PRECISION), SCALAR(MPI_COMPLEX), SCALAR(MPI_COMPLEX8),
    SCALAR(MPI_COMPLEX16), SCALAR(MPI_COMPLEX32), SCALAR(MPI_DOUBLE_COMPLEX),
    PAIR(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT),
    PAIR(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT),
    PAIR(MPI_LONG_INT, MPI_LONG, MPI_INT),
    PAIR(MPI_SHORT_INT, MPI_SHORT, MPI_INT),
    PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT),
    PAIR(MPI_2INT, MPI_INT, MPI_INT),
    PAIR(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER),
    PAIR(MPI_2REAL, MPI_REAL, MPI_REAL),
    PAIR(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION),
#if defined(OPEN_MPI) || defined(MPI_ABI_VERSION)
    SCALAR(MPI_LOGICAL1), SCALAR(MPI_LOGICAL2), SCALAR(MPI_LOGICAL4), SCALAR(MPI_LOGICAL8),
#endif
#ifdef OPEN_MPI
    PAIR(MPI_2COMPLEX, MPI_COMPLEX, MPI_COMPLEX),
    PAIR(MPI_2DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX),
#endif
  };
  // clang-format on
#undef SCALAR
#undef PAIR
  static_assert(sizeof all <= sizeof types);
  const MPI_Datatype unavailable = MPI_DATATYPE_NULL;
  size_t count = 0;
  for (const PredefinedType& type : all) {
    if (type.handle != unavailable && type.handle != MPI_Datatype{}) types[count++] = type;
  }
  StoreRelease(type_count, count);
}

const PredefinedType* FindPredefinedType(MPI_Datatype handle) {
  for (size_t index = 0; index < type_count; ++index) {
    if (types[index].handle == handle) return &types[index];
  }
  return nullptr;
}

const PredefinedType* FindPredefinedType(const char* name) {
  for (size_t index = 0; index < type_count; ++index) {
    if (strcmp(types[index].name, name) == 0) return &types[index];
  }
  return nullptr;
}

}  // namespace rankscope::probe::mpi
