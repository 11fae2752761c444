#include "probe/mpi/argument_checks.h"

#include "probe/mpi/array_lengths.h"
#include "probe/mpi/events.h"
#include "probe/mpi/lifetimes.h"
#include "probe/mpi/plain_wrappers.h"

namespace rankscope::probe::mpi {
namespace {

bool Reject(uint32_t site, const Misuse& misuse) {
  Report(site, misuse);
  return false;
}

bool HasElements(const Transfer& transfer) {
  const Division& division = transfer.division;
  if (division.peers == nullptr || !division.counts) return transfer.count > 0;
  for (int index = 0; index < division.peers->size; ++index) {
    if (division.counts[index] > 0) return true;
  }
  return false;
}

// MPI_BOTTOM is a null pointer too, but its datatypes and displacements lead far from address 0.
bool StartsInFirstPage(const Transfer& transfer) {
  const Division& division = transfer.division;
  if (division.peers != nullptr && division.displacements && division.displacements[0] != 0) return false;
  MPI_Count start = 0;
  MPI_Count span = 0;
  library.Type_get_true_extent_x(transfer.handle, &start, &span);
  return static_cast<uint64_t>(start) < Thread::kPageSize;
}

bool CheckSuspectArgument(uint32_t site, const Operation& operation) {
  const int64_t value = operation.suspect_value;
  const int64_t peers = operation.communicator == nullptr ? 0 : operation.communicator->peers().size;
  switch (operation.suspect) {
    case Operation::kCommunicator:
      return CheckUnknownHandle(site, ObjectKind::kCommunicator, value);
    case Operation::kDestination:
      return Reject(site, {"rank", "destination", value, peers});
    case Operation::kSource:
      return Reject(site, {"rank", "source", value, peers});
    case Operation::kRoot:
      return Reject(site, {"rank", "root", value, peers});
    case Operation::kTag:
      return Reject(site, {"tag", "", value, library.largest_tag});
    case Operation::kTopology:
      return Reject(site, {"no-topology"});
    case Operation::kOperator:
      return operation.largest_buffer() == 0 || CheckUnknownHandle(site, ObjectKind::kOperator, value);
    default:
      return true;
  }
}

bool CheckOperator(uint32_t site, const Operation& operation) {
  if (!operation.MisappliesOperator() || operation.send.size == 0) return true;
  Datatype& type = *operation.send.type;
  type.Describe();
  return Reject(site, {"operator", operation.op->name, type.metadata_id});
}

}  // namespace

bool CheckCommunicator(uint32_t site, MPI_Comm handle) {
  return communicators.Find(KeyOf(handle)) != nullptr ||
         CheckUnknownHandle(site, ObjectKind::kCommunicator, KeyOf(handle));
}

bool CheckDatatype(uint32_t site, MPI_Datatype handle) {
  return datatypes.Find(KeyOf(handle)) != nullptr ||
         CheckUnknownHandle(site, ObjectKind::kDatatype, KeyOf(handle));
}

bool CheckTransfer(uint32_t site, const Transfer& transfer, const char* role, bool may_be_null) {
  if (transfer.count < 0) return Reject(site, {"negative", "count", transfer.count});
  const bool has_one_type =
      transfer.used && (transfer.division.peers == nullptr || transfer.division.types == nullptr);
  if (!has_one_type || !HasElements(transfer)) return true;
  if (transfer.type == nullptr) return CheckDatatype(site, transfer.handle);
  if (transfer.type->uncommitted) return Reject(site, {"uncommitted", "", 0, 0, transfer.type->site});
  if (transfer.address != nullptr || transfer.size == 0 || may_be_null || !StartsInFirstPage(transfer))
    return true;
  return Reject(site, {"null-buffer", role, static_cast<int64_t>(transfer.size)});
}

void ExamineArguments(uint32_t site, const Operation& operation) {
  // A process without neighbours needs no buffers.
  const bool may_be_null = operation.among_neighbours;
  const bool valid = (library.usable || CheckInitialized(site)) && CheckSuspectArgument(site, operation) &&
                     CheckTransfer(site, operation.send, "send", may_be_null) &&
                     CheckTransfer(site, operation.receive, "receive", may_be_null) &&
                     CheckOperator(site, operation);
  if (!valid) EndEvents(format::EndReason::kFailure);
}

void CheckConstructor(const CallScope& scope, Constructor form, bool wide, const uintptr_t* arguments,
                      int result) {
  const uint32_t site = scope.site().id;
  const auto number = [&](int position) -> int64_t {
    return wide ? static_cast<int64_t>(arguments[position]) : static_cast<int>(arguments[position]);
  };
  const auto require_natural = [site](int64_t value, const char* name) {
    return value >= 0 || Reject(site, {"negative", name, value});
  };
  RequirePointer(scope, FromWord<const void*>(arguments[result]), "new datatype");
  if (form == Constructor::kFortranKind) return;
  const int old_type = form == Constructor::kResized ? 0 : result - 1;
  if (form != Constructor::kStruct) CheckDatatype(site, FromWord<MPI_Datatype>(arguments[old_type]));
  // A subarray's first argument is its number of dimensions, and a distributed array's third.
  if (form == Constructor::kDerived) NoteArrayLength(scope, static_cast<int>(arguments[result == 6 ? 0 : 2]));
  if (form == Constructor::kDerived || form == Constructor::kResized || form == Constructor::kCopy) return;
  const int64_t count = number(0);
  if (!require_natural(count, "count") || count == 0 || form == Constructor::kContiguous) return;
  if (form != Constructor::kVector) NoteArrayLength(scope, count);
  if (form == Constructor::kVector || form == Constructor::kBlocks) {
    require_natural(number(1), "block length");
    return;
  }

  const void* lengths = FromWord<const void*>(arguments[1]);
  RequirePointer(scope, lengths, "array of block lengths");
  RequirePointer(scope, FromWord<const void*>(arguments[2]), "array of displacements");
  if (!scope.thread().CanRead(lengths, count * (wide ? sizeof(MPI_Count) : sizeof(int)))) return;
  const Numbers blocks =
      wide ? Numbers(static_cast<const MPI_Count*>(lengths)) : static_cast<const int*>(lengths);
  const auto* types = FromWord<const MPI_Datatype*>(arguments[3]);
  const bool has_types =
      form == Constructor::kStruct && scope.thread().CanRead(types, count * sizeof(MPI_Datatype));
  for (int index = 0; index < Min<int64_t>(count, INT32_MAX); ++index) {
    if (!require_natural(blocks[index], "block length")) return;
    if (has_types && blocks[index] > 0 && !CheckDatatype(site, types[index])) return;
  }
}

}  // namespace rankscope::probe::mpi
