#pragma once

#include "probe/mpi/misuse.h"
#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// These return false if they reported something.
bool CheckTransfer(uint32_t site, const Transfer& transfer, const char* role, bool may_be_null);
bool CheckCommunicator(uint32_t site, MPI_Comm handle);
bool CheckDatatype(uint32_t site, MPI_Datatype handle);

__attribute__((cold)) void ExamineArguments(uint32_t site, const Operation& operation);

RANKSCOPE_INLINE bool IsSuspect(const Transfer& transfer) {
  return transfer.count < 0 || (transfer.used && (transfer.type == nullptr || transfer.type->uncommitted ||
                                                  transfer.address == nullptr));
}

// This is on the hot path. The operation has been measured.
RANKSCOPE_INLINE bool IsSuspect(const Operation& operation) {
  return operation.suspect != Operation::kNone || !library.usable || IsSuspect(operation.send) ||
         IsSuspect(operation.receive) || operation.MisappliesOperator();
}

// The forms of the datatype constructors' leading arguments.
enum class Constructor : uint8_t {
  kContiguous,  // count
  kVector,      // count, block length
  kBlocks,      // count, block length, displacements
  kIndexed,     // count, block lengths, displacements
  kStruct,      // Likewise, and the old types are an array.
  kDerived,     // Only the old type is checked.
  kResized,     // Likewise, but it comes first.
  kCopy,
  kFortranKind,  // No old type, and the result is predefined.
};

// `arguments` are machine words, of which the one at `result` is the last.
void CheckConstructor(const CallScope& scope, Constructor form, bool wide, const uintptr_t* arguments,
                      int result);

}  // namespace rankscope::probe::mpi
