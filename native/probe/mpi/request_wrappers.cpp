#include "probe/mpi/request_wrappers.h"

#include "probe/mpi/argument_checks.h"
#include "probe/mpi/events.h"
#include "probe/mpi/point_to_point.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/stages.h"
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
    if (!IsRecording() || handles == nullptr || count <= 0) return;
    const size_t size = count * (sizeof(MPI_Status) + sizeof(MPI_Request));
    void* memory = scope_ ? scope_.thread().Scratch(size) : own_memory_ = Allocate<char>(size);
    if (memory == nullptr) return;
    count_ = count;
    before_ = static_cast<MPI_Request*>(memory);
    for (int index = 0; index < count; ++index) before_[index] = handles[index];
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
  void BeginWait() {
    if (count_ > 0) RequireStatus(scope_, statuses_);
    if (!scope_) return;
    const Request* first = Find(0);
    scope_.Begin(EnvelopeOf(count_ == 1 ? first : nullptr));
    const uint64_t id = scope_.call().id;
    bool all_listed = true;
    for (int index = 0; index < count_; ++index) {
      const Request* request = index == 0 ? first : Find(index);
      all_listed &= request != nullptr
                        ? MarkAwaited(*request, id)
                        : before_[index] == library.request_null || IsAlreadyComplete(before_[index]);
    }
    format::WaitCondition& wait_condition = scope_.thread().file->header.wait_condition;
    wait_condition.flags = all_listed ? uint32_t{0} : format::kUnlisted;
    StoreRelease(wait_condition.call, id);
  }
  RANKSCOPE_INLINE void BeginPoll(const int* found) {
    if (count_ > 0) RequireStatus(scope_, statuses_);
    RequirePointer(scope_, found, "flag");
    if (scope_) scope_.BeginPoll(EnvelopeOfOnlyRequest());
  }
  void End(int result) {
    if (scope_) scope_.End(result);
  }
  // Returns whether anything may have been completed.
  RANKSCOPE_INLINE bool EndPoll(int result, const int* found) {
    const bool ended = result != MPI_SUCCESS || *found != 0;
    if (scope_) scope_.EndPoll(result, ended);
    return ended;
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
    if (result != MPI_SUCCESS) return CompleteAll(MPI_ERR_OTHER), result;
    Complete(result, *index, 0);
    return result;
  }

  void EnterStarts() {
    for (int index = 0; scope_ && index < count_; ++index) {
      Request* request = FindIdle(index);
      if (request == nullptr) continue;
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

 private:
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

  void Complete(int result, int index, int position) {
    Request* request = Find(index);
    Thread* thread = this_thread;
    if (request == nullptr && result == MPI_SUCCESS) NoteIfUnknown(index);
    if (request == nullptr || thread == nullptr) return;
    const bool succeeded = statuses_ != nullptr &&
                           (result == MPI_SUCCESS ||
                            (HasErrorsInStatuses(result) && statuses_[position].MPI_ERROR == MPI_SUCCESS));
    const bool freed = handles_[index] == library.request_null;
    if (succeeded && request->active) CountReceivedMessage(*thread, request->operation, &statuses_[position]);
    if (succeeded && request->active && request->operation.kind == Operation::kPartitioned)
      CountReceivedPartitions(*thread, request->operation);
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

// The probes differ in whether they poll and whether they take the message out of the queue.
template <class CallMpi>
int RunProbe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, const int* flag,
             const MPI_Message* message, MPI_Status* wanted, CallMpi call_mpi) {
  CallScope scope(mpi.function, caller);
  if (!scope) return call_mpi(wanted);
  const StatusOrOwn status(wanted);
  Operation operation;
  operation.On(comm);
  SetPeer(operation, source, tag);
  operation.source = operation.envelope.peer;
  operation.source_tag = operation.envelope.tag;
  operation.CheckEnvelope(Operation::kSource, source, tag);
  if (IsSuspect(operation)) ExamineArguments(scope.site().id, operation);
  scope.BeginPoll(operation.envelope);
  NoteWaitCondition(scope, operation);
  const int result = call_mpi(status.get());
  const bool found = result == MPI_SUCCESS && (flag == nullptr || *flag != 0);
  scope.EndPoll(result, found);
  if (found && message != nullptr) {
    CountReceivedMessage(scope.thread(), operation, status.get());
    RememberMessage(*message, operation.communicator, *status.get());
  }
  operation.Release();
  return result;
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
  call.BeginWait();
  const int result = mpi.Call(count, handles, index, call.statuses());
  call.End(result);
  return call.CompleteOne(result, index);
}

int Waitsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* done, int* indices,
             MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted);
  call.BeginWait();
  const int result = mpi.Call(count, handles, done, indices, call.statuses());
  call.End(result);
  return call.CompleteSome(result, done, indices);
}

int Test(const Intercepted& mpi, Caller caller, MPI_Request* handle, int* flag, MPI_Status* wanted) {
  RequestCall call(mpi, caller, 1, handle, wanted);
  call.BeginPoll(flag);
  const int result = mpi.Call(handle, flag, call.statuses());
  return call.EndPoll(result, flag) ? call.CompleteAll(result) : result;
}

int Testall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* flag,
            MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted);
  call.BeginPoll(flag);
  const int result = mpi.Call(count, handles, flag, call.statuses());
  return call.EndPoll(result, flag) ? call.CompleteAll(result) : result;
}

int Testany(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* index, int* flag,
            MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted);
  call.BeginPoll(flag);
  const int result = mpi.Call(count, handles, index, flag, call.statuses());
  return call.EndPoll(result, flag) ? call.CompleteOne(result, index) : result;
}

int Testsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* done, int* indices,
             MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted);
  call.BeginPoll(done);
  const int result = mpi.Call(count, handles, done, indices, call.statuses());
  return call.EndPoll(result, done) ? call.CompleteSome(result, done, indices) : result;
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
  if (Request* request = call.Find(0)) request->operation.cancel_asked = true;
  const int result = mpi.Call(handle);
  call.End(result);
  return result;
}

int RequestFree(const Intercepted& mpi, Caller caller, MPI_Request* handle) {
  RequestCall call(mpi, caller, 1, handle, nullptr);
  call.Begin();
  const int result = mpi.Call(handle);
  call.End(result);
  if (result != MPI_SUCCESS) return result;
  if (Request* request = call.Find(0)) {
    ForgetRequest(*request);
  } else {
    call.NoteIfUnknown(0);
  }
  return result;
}

int Probe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, MPI_Status* wanted) {
  return RunProbe(mpi, caller, source, tag, comm, nullptr, nullptr, wanted,
                  [&](MPI_Status* status) { return mpi.Call(source, tag, comm, status); });
}

int Iprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, int* flag,
           MPI_Status* wanted) {
  return RunProbe(mpi, caller, source, tag, comm, flag, nullptr, wanted,
                  [&](MPI_Status* status) { return mpi.Call(source, tag, comm, flag, status); });
}

int Mprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, MPI_Message* message,
           MPI_Status* wanted) {
  return RunProbe(mpi, caller, source, tag, comm, nullptr, message, wanted,
                  [&](MPI_Status* status) { return mpi.Call(source, tag, comm, message, status); });
}

int Improbe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, int* flag,
            MPI_Message* message, MPI_Status* wanted) {
  return RunProbe(mpi, caller, source, tag, comm, flag, message, wanted,
                  [&](MPI_Status* status) { return mpi.Call(source, tag, comm, flag, message, status); });
}

}  // namespace rankscope::probe::mpi
