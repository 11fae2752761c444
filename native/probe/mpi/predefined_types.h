#pragma once

#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

// What decides whether a predefined operator applies to a datatype.
enum TypeClass : uint8_t {
  kIntegerClass = 1,  // With characters and bytes, on which both libraries compute.
  kRealClass = 2,
  kComplexClass = 4,
  kLogicalClass = 8,
  kPairClass = 16,
  kDerivedClass = 32,
};

struct PredefinedType {
  MPI_Datatype handle;
  const char* name;
  // The parts of a pair type, else null.
  const char* value_name;
  const char* index_name;
};

TypeClass ClassOf(const PredefinedType& type);

void ListPredefinedTypes();
const PredefinedType* FindPredefinedType(MPI_Datatype handle);
const PredefinedType* FindPredefinedType(const char* name);

}  // namespace rankscope::probe::mpi
