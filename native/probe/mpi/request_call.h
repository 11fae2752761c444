#pragma once

#include <algorithm>

#include "probe/mpi/argument_checks.h"
#include "probe/mpi/array_lengths.h"
#include "probe/mpi/awaited_requests.h"
#include "probe/mpi/events.h"
#include "probe/mpi/interception.h"
#include "probe/mpi/pending_buffers.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/stages.h"
#include "probe/mpi/unwaited_requests.h"
#include "probe/mpi/waits.h"

namespace rankscope::probe::mpi {

// A call on requests. It copies their handles first, since MPI overwrites those that it completes. It does
// its work in a nested call too, as from a callback, where the call itself is not recorded.
class RequestCall {
 public:
  // A wait for any leaves the copy to BeginWaitForAny, which may have one already.
  enum Copy : uint8_t { kCopyNow, kCopyLater };

  RANKSCOPE_INLINE RequestCall(const Intercepted& mpi, Caller caller, int count, const MPI_Request* handles,
                               MPI_Status* wanted, Copy copy = kCopyNow)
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
    before_ = handles;
    copy_ = static_cast<MPI_Request*>(memory);
    if (copy == kCopyNow) CopyHandles();
    if (wanted == MPI_STATUS_IGNORE) statuses_ = reinterpret_cast<MPI_Status*>(copy_ + count);
  }
  RANKSCOPE_INLINE ~RequestCall() {
    if (own_memory_ != nullptr) free(own_memory_);
    if (has_awaited_) ReleaseAwaited();
  }
  RequestCall(const RequestCall&) = delete;
  RequestCall& operator=(const RequestCall&) = delete;

  MPI_Status* statuses() const { return statuses_; }

  RANKSCOPE_INLINE void Begin() {
    if (scope_) scope_.Begin(EnvelopeOfOnlyRequest());
  }
  // Returns what MarkAwaited does.
  const MPI_Request* BeginWait(bool for_all = true) {
    if (count_ > 0) RequireStatus(scope_, statuses_);
    if (!scope_) return nullptr;
    scope_.Begin(EnvelopeOfOnlyRequest());
    const MPI_Request* awaited = MarkAwaited(scope_, before_, count_, clock_, for_all);
    if (scope_.kept() || LoadAcquire(has_new_pending_buffers)) LookBeforeCompleting(scope_);
    return awaited;
  }
  void BeginWaitForAny() {
    if (const MPI_Request* awaited = BeginWait(false)) {
      before_ = awaited;
      has_awaited_ = true;
    } else if (count_ > 0) {
      CopyHandles();
    }
  }
  void BeginPoll(const int* found) {
    if (count_ > 0) RequireStatus(scope_, statuses_);
    RequirePointer(scope_, found, "flag");
    if (scope_) scope_.BeginPoll(EnvelopeOfOnlyRequest());
    if (LoadAcquire(has_new_pending_buffers) && scope_) LookBeforeCompleting(scope_);
  }
  RANKSCOPE_INLINE void End(int result) {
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
  RANKSCOPE_INLINE void CopyHandles() {
    copy_[0] = handles_[0];
    if (count_ > 1) std::copy_n(handles_, count_, copy_);
    before_ = copy_;
  }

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
  const MPI_Request* before_ = nullptr;
  MPI_Request* copy_ = nullptr;
  bool has_awaited_ = false;
  void* own_memory_ = nullptr;
};

}  // namespace rankscope::probe::mpi
