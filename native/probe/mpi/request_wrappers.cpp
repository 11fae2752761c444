#include "probe/mpi/request_wrappers.h"

#include <algorithm>

#include "probe/mpi/argument_checks.h"
#include "probe/mpi/array_lengths.h"
#include "probe/mpi/awaited_requests.h"
#include "probe/mpi/events.h"
#include "probe/mpi/pending_buffers.h"
#include "probe/mpi/point_to_point.h"
#include "probe/mpi/repeated_poll.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/stages.h"
#include "probe/mpi/unwaited_requests.h"
#include "probe/mpi/waits.h"

namespace rankscope::probe::mpi {
namespace {

// A call on requests. It copies their handles first, since MPI overwrites those that it completes. It does
// its work in a nested call too, as from a callback, where the call itself is not recorded.
class RequestCall {
 public:
  RANKSCOPE_INLINE RequestCall(const Intercepted& mpi, Caller caller, int count, const MPI_Request* handles,
                               MPI_Status* wanted)
      : scope_(mpi.function, caller), handles_(handles), statuses_(wanted) {
    RequireInitialized(scope_);
    if (count > 0) RequirePointer(scope_, handles, "request");
    if (count < 0 && scope_) Report(scope_.site().id, {"negative", "count", count});
    if (count > 1 && scope_) NoteArrayLength(scope_, count);
    if (!IsRecording() || handles == nullptr || count <= 0) return;
    const size_t size = count * (sizeof(MPI_Status) + sizeof(MPI_Request));
    void* memory = scope_ ? scope_.thread().Scratch(size) : own_memory_ = Allocate<char>(size);
    if (memory == nullptr) return;
    count_ = count;
    before_ = static_cast<MPI_Request*>(memory);
    before_[0] = handles[0];
    if (count > 1) std::copy_n(handles, count, before_);
    if (wanted == MPI_STATUS_IGNORE) statuses_ = reinterpret_cast<MPI_Status*>(before_ + count);
  }
  RANKSCOPE_INLINE ~RequestCall() {
    if (own_memory_ != nullptr) free(own_memory_);
  }
  RequestCall(const RequestCall&) = delete;
  RequestCall& operator=(const RequestCall&) = delete;

  MPI_Status* statuses() const { return statuses_; }

  void Begin() {
    if (scope_) scope_.Begin(EnvelopeOfOnlyRequest());
  }
  void BeginWait(bool for_all = true) {
    if (count_ > 0) RequireStatus(scope_, statuses_);
    if (!scope_) return;
    scope_.Begin(EnvelopeOfOnlyRequest());
    MarkAwaited(scope_, before_, count_, clock_, for_all);
    if (scope_.kept() || LoadAcquire(has_new_pending_buffers)) LookBeforeCompleting(scope_);
  }
  void BeginPoll(const int* found) {
    if (count_ > 0) RequireStatus(scope_, statuses_);
    RequirePointer(scope_, found, "flag");
    if (scope_) scope_.BeginPoll(EnvelopeOfOnlyRequest());
    if (LoadAcquire(has_new_pending_buffers) && scope_) LookBeforeCompleting(scope_);
  }
  void End(int result) {
    if (scope_) scope_.End(result);
  }
  // Returns whether anything may have been completed.
  bool EndPoll(int result, const int* found) {
    const bool ended = result != MPI_SUCCESS || *found != 0;
    if (scope_) scope_.EndPoll(result, ended);
    return ended;
  }
  const CallScope& scope() const { return scope_; }

  // For a call that the library has already made, at the time `clock`, and that has left these `handles`.
  void Backdate(uint64_t clock, const MPI_Request* handles) {
    clock_ = clock;
    handles_ = handles;
  }

  int CompleteAll(int result) {
    for (int index = 0; index < count_; ++index) Complete(result, index, index);
    return result;
  }

  int CompleteSome(int result, const int* done, const int* indices) {
    if (done == nullptr || indices == nullptr) return result;
    if (result != MPI_SUCCESS && !HasErrorsInStatuses(result)) return CompleteAll(result);
    for (int position = 0; position < Min(*done, count_); ++position)
      Complete(result, indices[position], position);
    return result;
  }

  int CompleteOne(int result, const int* index) {
    if (result != MPI_SUCCESS)
      return CompleteAll(HasErrorsInStatuses(result) ? MPI_ERR_OTHER : result), result;
    Complete(result, *index, 0);
    return result;
  }

  void EnterStarts() {
    for (int index = 0; scope_ && index < count_; ++index) {
      Request* request = FindIdle(index);
      if (request == nullptr) {
        ExplainBadStart(index);
        continue;
      }
      EnterStart(scope_, *request, index);
      CountSentMessage(scope_.thread(), request->call, request->operation);
      if (request->call.sequence != 0) CountPersistentStart(scope_.thread(), request->call);
    }
  }

  int LeaveStarts(int result) {
    for (int index = 0; scope_ && result == MPI_SUCCESS && index < count_; ++index) {
      Request* request = FindIdle(index);
      if (request == nullptr) continue;
      LeaveStart(scope_.thread(), *request);
      if (handles_[index] != before_[index]) ChangeHandle(*request, handles_[index]);
    }
    return result;
  }

  RANKSCOPE_INLINE Request* Find(int index) const {
    return IsReal(index) ? FindRequest(before_[index], clock_) : nullptr;
  }

  // The library has accepted a request that the probe did not see made, so a message may have gone unseen.
  void NoteIfUnknown(int index) const {
    if (scope_ && IsReal(index) && !IsAlreadyComplete(before_[index]))
      EndEvents(format::EndReason::kUnfollowed);
  }

  // For a call after which the program may know of the request's end by other means.
  void ForgetBuffers() const {
    if (const Request* request = Find(0)) ForgetPendingBuffers(request->operation);
    if (IsReal(0) && IsAlreadyComplete(before_[0])) EndCompletedSends(nullptr);
  }

  // Call it before the library, which may abort. The host knows for which calls it is allowed.
  void NoteEndWithoutWait(const char* problem, bool frees) const {
    const Request* request = Find(0);
    uint32_t site =
        request != nullptr && request->active && !request->operation.cancel_asked ? request->call.site : 0;
    if (frees && request == nullptr && IsReal(0) && IsAlreadyComplete(before_[0]))
      site = RemoveUnwaitedRequest(handles_);
    const bool is_collective = request != nullptr && request->call.sequence != 0;
    if (site != 0 && scope_) RecordMisuse(site, {problem, "", is_collective ? 1 : 0, 0, scope_.site().id});
  }

 private:
  void ExplainBadStart(int index) const {
    const uint32_t site = scope_.site().id;
    if (!IsReal(index)) return Report(site, {"null-handle", "request"});
    if (const Request* request = Find(index))
      Report(site, {request->persistent ? "still-active" : "not-persistent", "", 0, 0, request->call.site});
  }

  RANKSCOPE_INLINE bool IsReal(int index) const {
    return index >= 0 && index < count_ && before_[index] != library.request_null;
  }

  // MPICH puts more than the class into an error code.
  static bool HasErrorsInStatuses(int result) { return (result & 0x7f) == MPI_ERR_IN_STATUS; }

  Request* FindIdle(int index) const {
    Request* request = Find(index);
    return request != nullptr && request->persistent && !request->active ? request : nullptr;
  }

  RANKSCOPE_INLINE Envelope EnvelopeOfOnlyRequest() const {
    return EnvelopeOf(count_ == 1 ? Find(0) : nullptr);
  }

  static Envelope EnvelopeOf(const Request* request) {
    if (request == nullptr) return {};
    return {0, request->call.communicator, request->call.peer, request->call.tag, 0};
  }

  // Without errors in the statuses, the request that failed is the only one, or the one that is gone.
  void NoteFailure(Thread& thread, const Request& request, int result, int position, bool freed) const {
    const bool own_error = statuses_ != nullptr && HasErrorsInStatuses(result);
    if (!own_error && !freed && count_ > 1) return;
    const MPI_Status* status = statuses_ == nullptr ? nullptr : &statuses_[own_error ? position : 0];
    NoteFailedReceive(thread, request.call, WaitConditionOf(request.operation, 0),
                      own_error ? status->MPI_ERROR : result, &request.operation, status);
  }

  void Complete(int result, int index, int position) {
    Request* request = Find(index);
    Thread* thread = this_thread;
    if (request == nullptr && result == MPI_SUCCESS) NoteIfUnknown(index);
    if (request == nullptr && IsReal(index) && IsAlreadyComplete(before_[index]) &&
        handles_[index] == library.request_null)
      RemoveUnwaitedRequest(handles_ + index);
    if (request == nullptr && IsReal(index) && IsAlreadyComplete(before_[index])) EndCompletedSends(thread);
    if (request == nullptr || thread == nullptr) return;
    UnmarkAwaited(*request, index);
    const bool succeeded = statuses_ != nullptr &&
                           (result == MPI_SUCCESS ||
                            (HasErrorsInStatuses(result) && statuses_[position].MPI_ERROR == MPI_SUCCESS));
    const bool freed = handles_[index] == library.request_null;
    if (succeeded && request->active)
      CountReceivedMessage(*thread, request->call, request->operation, &statuses_[position]);
    if (succeeded && request->active && request->operation.kind == Operation::kPartitioned)
      CountReceivedPartitions(*thread, request->operation);
    if (!succeeded && request->active) NoteFailure(*thread, *request, result, position, freed);
    // After an error, the program cannot tell how far the operation got.
    if (!succeeded) ForgetPendingBuffers(request->operation);
    if (succeeded || freed) CompleteRequest(*thread, *request, succeeded ? &statuses_[position] : nullptr);
    if (freed) ForgetRequest(*request);
  }

  CallScope scope_;
  const MPI_Request* handles_;
  MPI_Status* statuses_;
  uint64_t clock_ = RequestClock();
  int count_ = 0;
  MPI_Request* before_ = nullptr;
  void* own_memory_ = nullptr;
};

// A handle stands for the same request until another is made.
RANKSCOPE_INLINE uint64_t HashOfPoll(int count, const MPI_Request* handles, uint64_t clock) {
  return count == 1 ? (KeyOf(handles[0]) + (clock << 48)) * kGoldenRatio : 0;
}

// What MPI_Test and its kin have in common. `found` is where they say whether anything has ended.
struct TestArguments {
  int count;
  const MPI_Request* handles;
  const int* found;
  MPI_Status* wanted;
};

template <class CallMpi, class Complete>
__attribute__((noinline)) int RunTimedTest(const Intercepted& mpi, Caller caller, TestArguments test,
                                           CallMpi call_mpi, Complete complete) {
  RequestCall call(mpi, caller, test.count, test.handles, test.wanted);
  call.BeginPoll(test.found);
  const int result = call_mpi(call.statuses());
  if (call.EndPoll(result, test.found)) return complete(call, result);
  if (call.scope())
    RepeatedPoll::Plan(mpi, caller, HashOfPoll(test.count, test.handles, RequestClock()), call.scope());
  return result;
}

// `before` has the handles as they were, and the statuses that the library has filled.
template <class Complete>
__attribute__((noinline)) int RecordFoundTest(const Intercepted& mpi, Caller caller, TestArguments before,
                                              const MPI_Request* after, uint64_t clock, int result,
                                              Complete complete) {
  RequestCall call(mpi, caller, before.count, before.handles, before.wanted);
  call.Backdate(clock, after);
  call.BeginPoll(before.found);
  call.EndPoll(result, before.found);
  return complete(call, result);
}

template <class CallMpi, class Complete>
RANKSCOPE_INLINE int RunTest(const Intercepted& mpi, Caller caller, TestArguments test, CallMpi call_mpi,
                             Complete complete) {
  // With more, the library takes much longer than the clock.
  constexpr int kMaxRepeated = 32;
  if (test.count > 0 && test.count <= kMaxRepeated && test.handles != nullptr) {
    const uint64_t clock = RequestClock();
    if (const RepeatedPoll poll{mpi, caller, HashOfPoll(test.count, test.handles, clock)}) {
      MPI_Request before[kMaxRepeated];
      MPI_Status own[kMaxRepeated];
      before[0] = test.handles[0];
      if (test.count > 1) std::copy_n(test.handles, test.count, before);
      MPI_Status* statuses = test.wanted == MPI_STATUS_IGNORE ? own : test.wanted;
      const int result = call_mpi(statuses);
      if (__builtin_expect(result == MPI_SUCCESS && *test.found == 0, true)) return poll.End(), MPI_SUCCESS;
      poll.Undo();
      return RecordFoundTest(mpi, caller, {test.count, before, test.found, statuses}, test.handles, clock,
                             result, complete);
    }
  }
  return RunTimedTest(mpi, caller, test, call_mpi, complete);
}

constexpr auto kCompleteAll = [](RequestCall& call, int result) { return call.CompleteAll(result); };

// The probes differ in whether they poll and whether they take the message out of the queue.
struct ProbeArguments {
  int source;
  int tag;
  MPI_Comm comm;
  const int* flag;
  const MPI_Message* message;

  RANKSCOPE_INLINE uint64_t Hash() const {
    const uint64_t envelope = uint64_t{static_cast<uint32_t>(source)} << 32 | static_cast<uint32_t>(tag);
    return (KeyOf(comm) + (LoadAcquire(handle_removals) << 48)) * kGoldenRatio + envelope;
  }
};

template <class CallMpi>
__attribute__((noinline)) int RunTimedProbe(const Intercepted& mpi, Caller caller, ProbeArguments probe,
                                            MPI_Status* wanted, CallMpi call_mpi) {
  CallScope scope(mpi.function, caller);
  if (!scope) return call_mpi(wanted);
  const StatusOrOwn status(wanted);
  Operation operation;
  operation.On(probe.comm);
  SetPeer(operation, probe.source, probe.tag);
  operation.source = operation.envelope.peer;
  operation.source_tag = operation.envelope.tag;
  operation.CheckEnvelope(Operation::kSource, probe.source, probe.tag);
  if (IsSuspect(operation)) ExamineArguments(scope.site().id, operation);
  if (probe.message != nullptr && library.threads_overlap) NoteMatchingProbe(scope.thread());
  scope.BeginPoll(operation.envelope);
  NoteWaitCondition(scope, operation);
  const int result = call_mpi(status.get());
  const bool found = result == MPI_SUCCESS && (probe.flag == nullptr || *probe.flag != 0);
  scope.EndPoll(result, found);
  if (!found && result == MPI_SUCCESS) RepeatedPoll::Plan(mpi, caller, probe.Hash(), scope);
  if (found) NoteProbed(scope, operation, *status.get());
  if (found && probe.message != nullptr) {
    CountReceivedMessage(scope.thread(), scope.call(), operation, status.get());
    RememberMessage(*probe.message, operation.communicator, *status.get());
  }
  operation.Release();
  return result;
}

template <class CallMpi>
RANKSCOPE_INLINE int RunProbe(const Intercepted& mpi, Caller caller, ProbeArguments probe, MPI_Status* wanted,
                              CallMpi call_mpi) {
  const RepeatedPoll poll(mpi, caller, probe.Hash());
  if (!poll) return RunTimedProbe(mpi, caller, probe, wanted, call_mpi);
  MPI_Status own;
  MPI_Status* status = wanted == MPI_STATUS_IGNORE ? &own : wanted;
  const int result = call_mpi(status);
  if (__builtin_expect(result == MPI_SUCCESS && *probe.flag == 0, true)) return poll.End(), MPI_SUCCESS;
  poll.Undo();
  return RunTimedProbe(mpi, caller, probe, status, [result](MPI_Status*) { return result; });
}

}  // namespace

int Start(const Intercepted& mpi, Caller caller, MPI_Request* handle) {
  RequestCall call(mpi, caller, 1, handle, nullptr);
  call.Begin();
  call.EnterStarts();
  const int result = mpi.Call(handle);
  call.End(result);
  return call.LeaveStarts(result);
}

int Startall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles) {
  RequestCall call(mpi, caller, count, handles, nullptr);
  call.Begin();
  call.EnterStarts();
  const int result = mpi.Call(count, handles);
  call.End(result);
  return call.LeaveStarts(result);
}

int Wait(const Intercepted& mpi, Caller caller, MPI_Request* handle, MPI_Status* wanted) {
  RequestCall call(mpi, caller, 1, handle, wanted);
  call.BeginWait();
  const int result = mpi.Call(handle, call.statuses());
  call.End(result);
  return call.CompleteAll(result);
}

int Waitall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted);
  call.BeginWait();
  const int result = mpi.Call(count, handles, call.statuses());
  call.End(result);
  return call.CompleteAll(result);
}

int Waitany(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* index,
            MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted);
  call.BeginWait(false);
  const int result = mpi.Call(count, handles, index, call.statuses());
  call.End(result);
  return call.CompleteOne(result, index);
}

int Waitsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* done, int* indices,
             MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted);
  call.BeginWait(false);
  const int result = mpi.Call(count, handles, done, indices, call.statuses());
  call.End(result);
  return call.CompleteSome(result, done, indices);
}

int Test(const Intercepted& mpi, Caller caller, MPI_Request* handle, int* flag, MPI_Status* wanted) {
  const auto call_mpi = [=, &mpi](MPI_Status* status) { return mpi.Call(handle, flag, status); };
  return RunTest(mpi, caller, {1, handle, flag, wanted}, call_mpi, kCompleteAll);
}

int Testall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* flag,
            MPI_Status* wanted) {
  const auto call_mpi = [=, &mpi](MPI_Status* statuses) { return mpi.Call(count, handles, flag, statuses); };
  return RunTest(mpi, caller, {count, handles, flag, wanted}, call_mpi, kCompleteAll);
}

int Testany(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* index, int* flag,
            MPI_Status* wanted) {
  return RunTest(
      mpi, caller, {count, handles, flag, wanted},
      [=, &mpi](MPI_Status* status) { return mpi.Call(count, handles, index, flag, status); },
      [index](RequestCall& call, int result) { return call.CompleteOne(result, index); });
}

int Testsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* done, int* indices,
             MPI_Status* wanted) {
  return RunTest(
      mpi, caller, {count, handles, done, wanted},
      [=, &mpi](MPI_Status* statuses) { return mpi.Call(count, handles, done, indices, statuses); },
      [=](RequestCall& call, int result) { return call.CompleteSome(result, done, indices); });
}

int RequestGetStatus(const Intercepted& mpi, Caller caller, MPI_Request handle, int* flag,
                     MPI_Status* wanted) {
  RequestCall call(mpi, caller, 1, &handle, wanted);
  call.BeginPoll(flag);
  const int result = mpi.Call(handle, flag, call.statuses());
  return call.EndPoll(result, flag) ? call.CompleteAll(result) : result;
}

int RequestIsComplete(const Intercepted& mpi, Caller caller, MPI_Request handle) {
  RequestCall call(mpi, caller, 1, &handle, MPI_STATUS_IGNORE);
  int complete = 0;
  call.BeginPoll(&complete);
  complete = mpi.Call(handle);
  const Request* request = call.EndPoll(MPI_SUCCESS, &complete) ? call.Find(0) : nullptr;
  if (request == nullptr && complete != 0) call.ForgetBuffers();
  if (request == nullptr) return complete;
  // Asking for any other status could run a generalized request's callback.
  *call.statuses() = {};
  int flag = 0;
  if (request->operation.receives || request->operation.kind == Operation::kFileRead)
    library.Request_get_status(handle, &flag, call.statuses());
  call.CompleteAll(MPI_SUCCESS);
  return complete;
}

int Cancel(const Intercepted& mpi, Caller caller, MPI_Request* handle) {
  RequestCall call(mpi, caller, 1, handle, nullptr);
  call.Begin();
  call.NoteEndWithoutWait("cancelled", false);
  if (Request* request = call.Find(0)) request->operation.cancel_asked = true;
  call.ForgetBuffers();
  const int result = mpi.Call(handle);
  call.End(result);
  return result;
}

int RequestFree(const Intercepted& mpi, Caller caller, MPI_Request* handle) {
  RequestCall call(mpi, caller, 1, handle, nullptr);
  call.Begin();
  call.NoteEndWithoutWait("freed-active", true);
  const int result = mpi.Call(handle);
  call.End(result);
  if (result != MPI_SUCCESS) return result;
  call.ForgetBuffers();
  if (Request* request = call.Find(0)) {
    ForgetRequest(*request);
  } else {
    call.NoteIfUnknown(0);
  }
  return result;
}

int Probe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, MPI_Status* wanted) {
  return RunTimedProbe(mpi, caller, {source, tag, comm, nullptr, nullptr}, wanted,
                       [=, &mpi](MPI_Status* status) { return mpi.Call(source, tag, comm, status); });
}

int Iprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, int* flag,
           MPI_Status* wanted) {
  return RunProbe(mpi, caller, {source, tag, comm, flag, nullptr}, wanted,
                  [=, &mpi](MPI_Status* status) { return mpi.Call(source, tag, comm, flag, status); });
}

int Mprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, MPI_Message* message,
           MPI_Status* wanted) {
  return RunTimedProbe(
      mpi, caller, {source, tag, comm, nullptr, message}, wanted,
      [=, &mpi](MPI_Status* status) { return mpi.Call(source, tag, comm, message, status); });
}

int Improbe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, int* flag,
            MPI_Message* message, MPI_Status* wanted) {
  return RunProbe(mpi, caller, {source, tag, comm, flag, message}, wanted, [=, &mpi](MPI_Status* status) {
    return mpi.Call(source, tag, comm, flag, message, status);
  });
}

}  // namespace rankscope::probe::mpi
