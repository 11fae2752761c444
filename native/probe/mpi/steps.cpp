#include "probe/mpi/steps.h"

namespace rankscope::probe::mpi {

using format::EndReason;
using format::StepKind;
using format::StepRecord;

bool steps_ended;

namespace {

// A process may post 500 operations a second, and 8,192 more in a burst.
constexpr uint64_t kMillisecondsPerStep = 2;
constexpr uint64_t kBurstSteps = 8192;
constexpr uint64_t kBlocksPerStep = 16;

uint64_t operations;
uint64_t paid_until;
const Thread* only_thread;
int matched_messages;

StepRecord NewStep(StepKind kind, uint64_t operation, uint32_t site) {
  return {
      {sizeof(StepRecord), format::RecordKind::kStep, 0}, operation, 0, site, 0, kind, 0, 0, {}, {}, 0, 0, 0};
}

void Keep(const StepRecord& step) { KeepRecord(step.header); }

// Concurrent threads leave the order of their calls open.
bool IsInOrder(const Thread& thread) {
  const Thread* first = nullptr;
  if (library.threads_overlap &&
      !__atomic_compare_exchange_n(&only_thread, &first, &thread, false, __ATOMIC_RELAXED,
                                   __ATOMIC_RELAXED) &&
      first != &thread) {
    EndSteps(EndReason::kThreads);
  }
  return !Observe(steps_ended);
}

bool Affords(uint64_t now, uint64_t blocks) {
  if (process.full_capture) return true;
  const uint64_t price = kMillisecondsPerStep * process.ticks_per_millisecond;
  paid_until = Max(paid_until, now) + price * (1 + blocks / kBlocksPerStep);
  if (paid_until - now > price * kBurstSteps) EndSteps(EndReason::kBusy);
  return !Observe(steps_ended);
}

uint32_t BlocksOf(const Transfer& transfer) {
  return transfer.used && transfer.parts != nullptr && transfer.division.counts
             ? transfer.division.peers->size
             : 0;
}

format::StepSide SideOf(const Transfer& transfer, int32_t peer, int32_t tag) {
  const bool known = transfer.used && transfer.CanCapture();
  return {known ? static_cast<uint64_t>(transfer.count) : 0, known ? transfer.type->fact_id : 0, peer, tag,
          known ? BlocksOf(transfer) : 0};
}

void KeepWithBlocks(StepRecord step, const Operation& operation) {
  step.header.blocks = step.send.blocks + step.receive.blocks;
  if (step.header.blocks == 0) return Keep(step);
  step.header.size += step.header.blocks * sizeof(format::Block);
  auto* record = static_cast<StepRecord*>(AllocateBytes(1, step.header.size));
  if (record == nullptr) return;
  *record = step;
  auto* block = reinterpret_cast<format::Block*>(record + 1);
  const auto add = [&block](const Part* parts, uint32_t count) {
    for (const Part* part = parts; part != parts + count; ++part) {
      *block++ = {part->displacement, static_cast<uint64_t>(part->count), part->type->fact_id, part->peer};
    }
  };
  add(operation.send.parts, step.send.blocks);
  add(operation.receive.parts, step.receive.blocks);
  Keep(*record);
  free(record);
}

}  // namespace

void EndSteps(EndReason reason) {
  if (!IsRecording() || Observe(steps_ended) || __atomic_exchange_n(&steps_ended, true, __ATOMIC_ACQ_REL))
    return;
  Keep(NewStep(StepKind::kEnd, static_cast<uint64_t>(reason), 0));
}

uint64_t PostStep(Thread& thread, const format::Call& call, Operation& operation, bool blocks) {
  const bool collective = operation.kind == Operation::kCollective;
  // Partitioned messages match only each other.
  if (call.communicator == 0 || operation.kind == Operation::kPartitioned) return 0;
  if (!collective && (Observe(steps_ended) || !(operation.sends || operation.receives))) return 0;
  if (operation.receives && Observe(matched_messages) > 0) EndSteps(EndReason::kMatchedProbes);
  operation.PrepareCapture();
  const bool unbroken =
      IsInOrder(thread) && Affords(call.begin, BlocksOf(operation.send) + BlocksOf(operation.receive));
  if (!unbroken && !(collective && (call.flags & format::kKept) != 0)) return 0;

  StepRecord step = NewStep(collective ? StepKind::kCollective : StepKind::kMessage,
                            unbroken ? ++operations : 0, call.site);
  step.call = call.id;
  step.begin = call.begin;
  step.sequence = call.sequence;
  step.communicator = call.communicator;
  step.op = call.op;
  if (collective ? operation.send.used : operation.sends) step.flags |= format::kStepSends;
  if (collective ? operation.receive.used : operation.receives) step.flags |= format::kStepReceives;
  if (blocks) step.flags |= format::kStepBlocks;
  step.send = SideOf(operation.send, call.peer, call.tag);
  step.receive = SideOf(operation.receive, operation.source, operation.source_tag);
  KeepWithBlocks(step, operation);
  return step.operation;
}

uint64_t PostBareCollective(const CallScope& scope, bool blocks) {
  Operation operation;
  operation.kind = Operation::kCollective;
  return PostStep(scope.thread(), scope.call(), operation, blocks);
}

void CompleteStep(Thread& thread, const Operation& operation, const MPI_Status* status) {
  if (!IsInOrder(thread)) return;
  const format::ThreadFile& file = *thread.file;
  const format::Call& call = file.recent_calls[file.header.calls % format::kRecentCalls];
  const bool has_status = status != nullptr && operation.kind == Operation::kPointToPoint;
  const bool cancelled = has_status && WasCancelled(*status);
  StepRecord step =
      NewStep(cancelled ? StepKind::kCancelled : StepKind::kCompleted, operation.step, call.site);
  step.call = call.id;
  step.begin = call.begin;
  step.end = Max(call.begin, call.end);
  step.send.count = operation.send.size;
  if (operation.cancel_asked) step.flags |= format::kStepCancelAsked;
  if (operation.kind == Operation::kWithoutStatus) {
    step.flags |= format::kStepUnmeasured;
  } else {
    step.receive.count = operation.receive.size;
  }
  step.receive.peer = operation.source;
  step.receive.tag = operation.source_tag;
  if (has_status && operation.receives && !cancelled) {
    step.receive.peer = operation.WorldRankOf(status->MPI_SOURCE);
    step.receive.tag = status->MPI_TAG;
    step.receive.count = ReceivedBytes(*status);
  }
  Keep(step);
}

void AbandonStep(const Operation& operation) {
  if (IsRecording() && !Observe(steps_ended)) Keep(NewStep(StepKind::kAbandoned, operation.step, 0));
}

void PostFinalize(const CallScope& scope) {
  if (!Observe(steps_ended)) Keep(NewStep(StepKind::kFinalize, 0, scope.site().id));
}

void CountMatchedMessages(int change) { __atomic_add_fetch(&matched_messages, change, __ATOMIC_RELAXED); }

}  // namespace rankscope::probe::mpi
