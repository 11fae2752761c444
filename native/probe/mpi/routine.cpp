#include "probe/mpi/routine.h"

#include "probe/mpi/argument_checks.h"
#include "probe/mpi/stages.h"
#include "probe/mpi/steps.h"
#include "probe/mpi/waits.h"

namespace rankscope::probe::mpi {
namespace {

bool IsGone(const Registered* object) { return object != nullptr && Observe(object->key) == 0; }

// The library touches all of a large buffer, so a fault between its ends would be the program's own.
bool IsReadableRun(Thread& thread, const Transfer& transfer) {
  if (!transfer.used) return true;
  if (IsGone(transfer.type) || !transfer.type->CanCapture() || !transfer.type->IsDense()) return false;
  const auto* bytes = static_cast<const uint8_t*>(transfer.address);
  return transfer.size == 0 ||
         (thread.CanRead(bytes, Min<uint64_t>(transfer.size, format::kRecentCaptureBytes)) &&
          thread.CanRead(bytes + transfer.size - 1, 1));
}

bool CanRepeat(Thread& thread, const Operation& operation) {
  if (!Observe(steps_ended) || operation.capture_limit != 0 || IsSuspect(operation)) return false;
  if (operation.op != nullptr && operation.op->name == nullptr) return false;
  // An empty message may have no datatype.
  if (operation.receives && !operation.receive.used) return false;
  return !IsGone(operation.communicator) && IsReadableRun(thread, operation.send) &&
         IsReadableRun(thread, operation.receive);
}

Readability ReadabilityOf(const Thread& thread, const Operation& operation) {
  Readability both{Observe(page_protections), 0};
  for (const Transfer* transfer : {&operation.send, &operation.receive}) {
    if (!transfer->used || transfer->size == 0) continue;
    const auto start = reinterpret_cast<uintptr_t>(transfer->address);
    both.least_heap_end =
        Max(both.least_heap_end, thread.pages.ReadabilityOf(start, transfer->size).least_heap_end);
  }
  return both;
}

bool IsWord(const Transfer& transfer) { return !transfer.used || IsWordSize(transfer.size); }

Operation Retained(const Operation& operation) {
  Registry<Communicator>::Retain(operation.communicator);
  Registry<Datatype>::Retain(operation.send.type);
  Registry<Datatype>::Retain(operation.receive.type);
  return operation;
}

}  // namespace

Routine::Side Routine::SideOf(const Operation& operation, format::Direction direction) {
  const Transfer& transfer = operation.TransferFor(direction);
  if (!transfer.used) return {};
  return {transfer.Describe(direction, transfer.size, transfer.size),
          operation.op == nullptr ? nullptr : LanesToScreen(operation, direction), true};
}

Routine* Routine::Prepare(void*& slot, const CallScope& scope, const Operation& operation) {
  // Read first: a handle that goes after this outdates the routine, and one that went before has no key.
  const uint64_t removals = Observe(handle_removals);
  Thread& thread = scope.thread();
  const Readability readability = ReadabilityOf(thread, operation);
  if (!readability.lasts() || !CanRepeat(thread, operation)) return nullptr;
  if (slot == nullptr) slot = Allocate<Routine>();
  auto* routine = static_cast<Routine*>(slot);
  if (routine == nullptr) return nullptr;
  routine->operation_.Release();
  routine->operation_ = Retained(operation);
  routine->caller_ = scope.caller();
  routine->removals_ = removals;
  routine->readability_ = readability;
  routine->thread_ = &thread;
  routine->file_ = thread.file;
  if (routine->site_ != nullptr) --routine->site_->fast_paths;
  routine->site_ = &scope.site();
  ++routine->site_->fast_paths;
  MarkChanged(*routine->site_);
  routine->watched_ = &process.state->watched[scope.site().id];
  routine->counter_ = &scope.counter();
  routine->counter_number_ = thread.file->header.current_counter;
  routine->current_ = &thread.NewestCall();
  routine->in_words_ = IsWord(operation.send) && IsWord(operation.receive);
  routine->send_ = SideOf(operation, format::Direction::kSend);
  routine->receive_ = SideOf(operation, format::Direction::kReceive);
  routine->call_ = scope.call();
  routine->demand_ = DemandOf(operation, 0);
  routine->FindChannels(thread.channels);
  return routine;
}

void Routine::FindChannels(Channels& channels) {
  const bool collective = operation_.kind == Operation::kCollective;
  const bool own_envelope = call_.peer >= 0 && call_.tag >= 0 && operation_.source == call_.peer &&
                            operation_.source_tag == call_.tag;
  collectives_ = collective ? &operation_.communicator->collectives : nullptr;
  status_tells_ = operation_.receives && !own_envelope;
  outward_ = collective ? &channels.OfCollectives(call_.communicator) : nullptr;
  if (operation_.sends && call_.peer >= 0)
    outward_ = &channels.Find(call_.communicator, call_.peer, call_.tag);
  inward_ = own_envelope ? &channels.Find(call_.communicator, call_.peer, call_.tag) : nullptr;
}

int Routine::LeaveByStages(int result, const MPI_Status* status) const {
  CallScope scope(*thread_, *site_, caller_, *current_, *counter_);
  thread_->pages.BeginCall();
  Operation operation = Retained(operation_);
  operation.subject.sequence = current_->sequence;
  return LeaveBlocking(scope, operation, result, status);
}

}  // namespace rankscope::probe::mpi
