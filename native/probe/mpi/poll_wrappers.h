#pragma once

// The bodies of the tests and probes. A poll may take only ten nanoseconds, so they are inlined in their
// wrappers.

#include "probe/mpi/point_to_point.h"
#include "probe/mpi/repeated_poll.h"
#include "probe/mpi/request_call.h"

namespace rankscope::probe::mpi {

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

inline constexpr auto kCompleteAll = [](RequestCall& call, int result) { return call.CompleteAll(result); };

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

RANKSCOPE_INLINE int Test(const Intercepted& mpi, Caller caller, MPI_Request* handle, int* flag,
                          MPI_Status* wanted) {
  const auto call_mpi = [=, &mpi](MPI_Status* status) { return mpi.Call(handle, flag, status); };
  return RunTest(mpi, caller, {1, handle, flag, wanted}, call_mpi, kCompleteAll);
}

// These three also serve MPI_Request_get_status_all and its variants, which do not free the requests.
RANKSCOPE_INLINE int Testall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles,
                             int* flag, MPI_Status* wanted) {
  const auto call_mpi = [=, &mpi](MPI_Status* statuses) { return mpi.Call(count, handles, flag, statuses); };
  return RunTest(mpi, caller, {count, handles, flag, wanted}, call_mpi, kCompleteAll);
}

RANKSCOPE_INLINE int Testany(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles,
                             int* index, int* flag, MPI_Status* wanted) {
  return RunTest(
      mpi, caller, {count, handles, flag, wanted},
      [=, &mpi](MPI_Status* status) { return mpi.Call(count, handles, index, flag, status); },
      [index](RequestCall& call, int result) { return call.CompleteOne(result, index); });
}

RANKSCOPE_INLINE int Testsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles,
                              int* done, int* indices, MPI_Status* wanted) {
  return RunTest(
      mpi, caller, {count, handles, done, wanted},
      [=, &mpi](MPI_Status* statuses) { return mpi.Call(count, handles, done, indices, statuses); },
      [=](RequestCall& call, int result) { return call.CompleteSome(result, done, indices); });
}

inline int RequestGetStatus(const Intercepted& mpi, Caller caller, MPI_Request handle, int* flag,
                            MPI_Status* wanted) {
  RequestCall call(mpi, caller, 1, &handle, wanted);
  call.BeginPoll(flag);
  const int result = mpi.Call(handle, flag, call.statuses());
  return call.EndPoll(result, flag) ? call.CompleteAll(result) : result;
}

// Returns the answer, and no error code.
inline int RequestIsComplete(const Intercepted& mpi, Caller caller, MPI_Request handle) {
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

inline int Probe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm,
                 MPI_Status* wanted) {
  return RunTimedProbe(mpi, caller, {source, tag, comm, nullptr, nullptr}, wanted,
                       [=, &mpi](MPI_Status* status) { return mpi.Call(source, tag, comm, status); });
}

RANKSCOPE_INLINE int Iprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm,
                            int* flag, MPI_Status* wanted) {
  return RunProbe(mpi, caller, {source, tag, comm, flag, nullptr}, wanted,
                  [=, &mpi](MPI_Status* status) { return mpi.Call(source, tag, comm, flag, status); });
}

inline int Mprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm,
                  MPI_Message* message, MPI_Status* wanted) {
  return RunTimedProbe(
      mpi, caller, {source, tag, comm, nullptr, message}, wanted,
      [=, &mpi](MPI_Status* status) { return mpi.Call(source, tag, comm, message, status); });
}

RANKSCOPE_INLINE int Improbe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm,
                             int* flag, MPI_Message* message, MPI_Status* wanted) {
  return RunProbe(mpi, caller, {source, tag, comm, flag, message}, wanted, [=, &mpi](MPI_Status* status) {
    return mpi.Call(source, tag, comm, flag, message, status);
  });
}

}  // namespace rankscope::probe::mpi
