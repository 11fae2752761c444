#pragma once

#include "probe/mpi/library.h"
#include "probe/mpi/registry.h"

namespace rankscope::probe::mpi {

// Never freed: there is one for each predefined op, and one for each function and commute flag.
struct Operator {
  uint16_t metadata_id;
  const char* name;  // Null for a user-defined one.
  void* function;
  bool commutes;
  uint8_t rejected_classes;  // The TypeClasses that it cannot reduce.
};

struct OperatorHandle : Registered {
  const Operator* op;
  void Dispose() {}
};

extern Registry<OperatorHandle> operators;

void AddPredefinedOperators();
void AddUserOperator(MPI_Op handle, void* function, bool commutes, uint32_t site);

RANKSCOPE_INLINE const Operator* FindOperator(MPI_Op handle) {
  const OperatorHandle* known = operators.Find(KeyOf(handle));
  return known == nullptr ? nullptr : known->op;
}

}  // namespace rankscope::probe::mpi
