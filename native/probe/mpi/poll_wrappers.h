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
  enum Completes : uint8_t { kAll, kOne, kSome };

  Completes completes;
  int count;
  const MPI_Request* handles;
  const int* found;
  const int* indices;

  int Complete(RequestCall& call, int result) const {
    if (completes == kAll) return call.CompleteAll(result);
    return completes == kOne ? call.CompleteOne(result, indices) : call.CompleteSome(result, found, indices);
  }
};

// `kDescribe` takes the function's arguments but for the status. Only they are passed on, so that a repeated
// poll keeps them in registers.
template <auto kDescribe, class... Arguments>
__attribute__((noinline)) int RunTimedTest(const Intercepted& mpi, Caller caller, MPI_Status* wanted,
                                           Arguments... arguments) {
  const TestArguments test = kDescribe(arguments...);
  RequestCall call(mpi, caller, test.count, test.handles, wanted);
  call.BeginPoll(test.found);
  const int result = mpi.Call(arguments..., call.statuses());
  if (call.EndPoll(result, test.found)) return test.Complete(call, result);
  if (call.scope())
    RepeatedPoll::Plan(mpi, caller, HashOfPoll(test.count, test.handles, RequestClock()), call.scope());
  return result;
}

// What a repeated test has to keep, in case it finds something.
struct TestCopy {
  // With more, the library takes much longer than the clock.
  static constexpr int kMaxRequests = 32;

  uint64_t clock;
  MPI_Request handles[kMaxRequests];
  MPI_Status statuses[kMaxRequests];

  // Four at a time, and the last four again, since a call of memcpy takes as long as the poll.
  RANKSCOPE_INLINE void TakeHandles(const MPI_Request* from, int count) {
    constexpr int kStep = 4;
    if (count < kStep) {
      handles[0] = from[0];
      handles[count / 2] = from[count / 2];
      handles[count - 1] = from[count - 1];
      return;
    }
    const auto take = [&](int first) { memcpy(handles + first, from + first, sizeof(MPI_Request[kStep])); };
    take(0);
    take(count - kStep);
    for (int first = kStep; first < count - kStep; first += kStep) take(first);
  }
};

// `statuses` are those that the library has filled.
__attribute__((noinline)) inline int RecordFoundTest(const Intercepted& mpi, Caller caller,
                                                     const TestArguments& test, const TestCopy& before,
                                                     MPI_Status* statuses, int result) {
  RequestCall call(mpi, caller, test.count, before.handles, statuses);
  call.Backdate(before.clock, test.handles);
  call.BeginPoll(test.found);
  call.EndPoll(result, test.found);
  return test.Complete(call, result);
}

template <auto kDescribe, class... Arguments>
RANKSCOPE_INLINE int RunTest(const Intercepted& mpi, Caller caller, MPI_Status* wanted,
                             Arguments... arguments) {
  const auto [completes, count, handles, found, indices] = kDescribe(arguments...);
  if (__builtin_expect(count > 0 && count <= TestCopy::kMaxRequests && handles != nullptr, true)) {
    TestCopy before;
    before.clock = RequestClock();
    if (const RepeatedPoll poll{mpi, caller, HashOfPoll(count, handles, before.clock)}) {
      before.TakeHandles(handles, count);
      MPI_Status* statuses = wanted == MPI_STATUS_IGNORE ? before.statuses : wanted;
      const int result = mpi.Call(arguments..., statuses);
      if (__builtin_expect(result == MPI_SUCCESS && *found == 0, true)) return poll.End(), MPI_SUCCESS;
      poll.Undo();
      return RecordFoundTest(mpi, caller, kDescribe(arguments...), before, statuses, result);
    }
  }
  return RunTimedTest<kDescribe>(mpi, caller, wanted, arguments...);
}

RANKSCOPE_INLINE TestArguments OfTest(MPI_Request* handle, int* flag) {
  return {TestArguments::kAll, 1, handle, flag, nullptr};
}

RANKSCOPE_INLINE TestArguments OfTestall(int count, MPI_Request* handles, int* flag) {
  return {TestArguments::kAll, count, handles, flag, nullptr};
}

RANKSCOPE_INLINE TestArguments OfTestany(int count, MPI_Request* handles, int* index, int* flag) {
  return {TestArguments::kOne, count, handles, flag, index};
}

RANKSCOPE_INLINE TestArguments OfTestsome(int count, MPI_Request* handles, int* done, int* indices) {
  return {TestArguments::kSome, count, handles, done, indices};
}

// The probes differ in whether they poll and whether they take the message out of the queue.
struct ProbeArguments {
  int source;
  int tag;
  MPI_Comm comm;
  const int* flag;
  const MPI_Message* message = nullptr;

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

// MPI_Improbe has a `message`.
template <class... Message>
__attribute__((noinline)) int RunTimedPoll(const Intercepted& mpi, Caller caller, int source, int tag,
                                           MPI_Comm comm, int* flag, MPI_Status* wanted,
                                           Message*... message) {
  return RunTimedProbe(
      mpi, caller, {source, tag, comm, flag, message...}, wanted,
      [=, &mpi](MPI_Status* status) { return mpi.Call(source, tag, comm, flag, message..., status); });
}

template <class... Message>
RANKSCOPE_INLINE int RunProbe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm,
                              int* flag, MPI_Status* wanted, Message*... message) {
  const RepeatedPoll poll(mpi, caller, ProbeArguments{source, tag, comm, flag}.Hash());
  if (!poll) return RunTimedPoll(mpi, caller, source, tag, comm, flag, wanted, message...);
  MPI_Status own;
  MPI_Status* status = wanted == MPI_STATUS_IGNORE ? &own : wanted;
  const int result = mpi.Call(source, tag, comm, flag, message..., status);
  if (__builtin_expect(result == MPI_SUCCESS && *flag == 0, true)) return poll.End(), MPI_SUCCESS;
  poll.Undo();
  return RunTimedProbe(mpi, caller, {source, tag, comm, flag, message...}, status,
                       [result](MPI_Status*) { return result; });
}

RANKSCOPE_INLINE int Test(const Intercepted& mpi, Caller caller, MPI_Request* handle, int* flag,
                          MPI_Status* wanted) {
  return RunTest<OfTest>(mpi, caller, wanted, handle, flag);
}

// These three also serve MPI_Request_get_status_all and its variants, which do not free the requests.
RANKSCOPE_INLINE int Testall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles,
                             int* flag, MPI_Status* wanted) {
  return RunTest<OfTestall>(mpi, caller, wanted, count, handles, flag);
}

RANKSCOPE_INLINE int Testany(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles,
                             int* index, int* flag, MPI_Status* wanted) {
  return RunTest<OfTestany>(mpi, caller, wanted, count, handles, index, flag);
}

RANKSCOPE_INLINE int Testsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles,
                              int* done, int* indices, MPI_Status* wanted) {
  return RunTest<OfTestsome>(mpi, caller, wanted, count, handles, done, indices);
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
  return RunProbe(mpi, caller, source, tag, comm, flag, wanted);
}

inline int Mprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm,
                  MPI_Message* message, MPI_Status* wanted) {
  return RunTimedProbe(
      mpi, caller, {source, tag, comm, nullptr, message}, wanted,
      [=, &mpi](MPI_Status* status) { return mpi.Call(source, tag, comm, message, status); });
}

RANKSCOPE_INLINE int Improbe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm,
                             int* flag, MPI_Message* message, MPI_Status* wanted) {
  return RunProbe(mpi, caller, source, tag, comm, flag, wanted, message);
}

}  // namespace rankscope::probe::mpi
