#include "probe/mpi/plain_wrappers.h"

#include "probe/core/buffer_in_use.h"
#include "probe/core/debugger.h"
#include "probe/mpi/aborts.h"
#include "probe/mpi/events.h"
#include "probe/mpi/lifetimes.h"
#include "probe/mpi/predefined_types.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/thread_level.h"
#include "probe/mpi/unknown_calls.h"
#include "probe/mpi/unwaited_requests.h"
#include "probe/mpi/waits.h"
#include "probe/mpi/windows.h"
#include "probe/mpi/world.h"
#include "probe/mpi/world_group.h"

namespace rankscope::probe::mpi {
namespace {

uint32_t SiteOf(const CallScope& scope) { return scope ? scope.site().id : 0; }

bool IsOutsideMpi() { return this_thread != nullptr && this_thread->file->header.current_counter == 0; }

int CallAtAnyTime(const Intercepted& mpi, CallScope& scope, const Words& words, const Envelope& envelope = {},
                  bool blocks = true) {
  if (!scope) return CallWith(mpi, words);
  scope.Begin(envelope);
  if (envelope.sequence != 0) PostBareCollective(scope, blocks);
  const int result = CallWith(mpi, words);
  scope.End(result);
  return result;
}

// MPI may give the handle to another thread at once, so it is forgotten before it is freed. This goes for
// nested calls too: attribute callbacks free objects that the program made.
template <class Handle, class Forget>
int Free(const Intercepted& mpi, CallScope& scope, const Words& words, ObjectKind kind, Forget forget) {
  const Handle* handle = words.Get<const Handle*>(0);
  RequirePointer(scope, handle, "handle");
  if (handle != nullptr && IsRecording()) {
    if (scope) CheckUnknownHandle(scope.site().id, kind, KeyOf(*handle));
    NoteFreed(kind, KeyOf(*handle), SiteOf(scope));
    forget(*handle);
  }
  return CallCounted(mpi, scope, words);
}

}  // namespace

int RunInScope(const Intercepted& mpi, Caller caller, const Words& words, Body body) {
  CallScope scope(mpi.function, caller);
  return body(mpi, scope, words);
}

int CallWith(const Intercepted& mpi, const Words& words) {
  const Word* w = words.words;
  return mpi.Call(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12]);
}

int CallCounted(const Intercepted& mpi, CallScope& scope, const Words& words, const Envelope& envelope) {
  RequireInitialized(scope);
  return CallAtAnyTime(mpi, scope, words, envelope);
}

void BeginWaiting(CallScope& scope, const Envelope& envelope, uint64_t bytes) {
  RequireInitialized(scope);
  scope.Begin(envelope);
  scope.thread().file->header.wait_condition = {scope.call().id, bytes, format::kNoPeer,
                                                format::kNoTag,  0,     0};
}

int CallWaiting(const Intercepted& mpi, CallScope& scope, const Words& words, const Envelope& envelope,
                uint64_t bytes) {
  if (!scope) return CallWith(mpi, words);
  BeginWaiting(scope, envelope, bytes);
  const int result = CallWith(mpi, words);
  scope.End(result);
  return result;
}

int Count(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return CallCounted(mpi, scope, words);
}

int MakeRequest(const Intercepted& mpi, CallScope& scope, const Words& words, int request_position) {
  const auto* handle = words.Get<const MPI_Request*>(request_position);
  RequirePointer(scope, handle, "request");
  const int result = CallCounted(mpi, scope, words);
  if (scope && result == MPI_SUCCESS) TrackBareRequest(*handle, scope.call());
  return result;
}

int Enqueue(const Intercepted& mpi, CallScope& scope, const Words& words) {
  NoteUnseenWork();
  return CallCounted(mpi, scope, words);
}

int Poll(const Intercepted& mpi, CallScope& scope, const Words& words, int flag_position) {
  if (!scope) return CallWith(mpi, words);
  scope.BeginPoll();
  const int result = CallWith(mpi, words);
  scope.EndPoll(result, result == MPI_SUCCESS && *words.Get<const int*>(flag_position) != 0);
  return result;
}

int Initialize(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (scope) AnnounceLibrary();
  int initialized = 0;
  library.Initialized(&initialized);
  if (scope && initialized != 0) Report(scope.site().id, {"second-init"});
  const LibraryThreadFinder library_threads;
  const QuietLoading quiet_loading;
  const int result = CallAtAnyTime(mpi, scope, words);
  if (!scope || result != MPI_SUCCESS) return result;
  JoinWorld();
  library_threads.Report();
  WatchThreads(scope.thread());
  WatchForAborts();
  return result;
}

int Finalize(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (scope) CheckFinalizingThread(scope.site().id);
  if (scope) FinishWindows();
  if (scope) PostFinalize(scope);
  WorldGroup::CloseWorld();
  StopCheckingBuffersInUse(false);
  const int result = CallCounted(mpi, scope, words);
  if (!scope || result != MPI_SUCCESS || library.has_sessions) return result;
  library.usable = false;
  NoteHandleRemoval();
  // Only now, since attribute callbacks free objects during the call.
  ReportLeaks();
  ReportUnwaitedRequests();
  return result;
}

int AskCommunicator(const Intercepted& mpi, Caller caller, MPI_Comm comm, int* answer) {
  CallScope scope(mpi.function, caller);
  if (!scope) return mpi.Call(comm, answer);
  CheckCommunicator(scope.site().id, comm);
  RequireInitialized(scope);
  scope.Begin();
  const int result = mpi.Call(comm, answer);
  scope.EndAtOnce(result);
  return result;
}

int ReadyPartitions(const Intercepted& mpi, CallScope& scope, const Words& words, Partitions form) {
  const int first = words.Get<int>(0);
  const auto handle = words.Get<MPI_Request>(form == Partitions::kOne ? 1 : 2);
  // A nested call counts too, or its receiver would seem to wait in vain.
  Thread* thread = CurrentThread();
  if (Request* request = thread == nullptr ? nullptr : FindRequest(handle, RequestClock())) {
    const int listed = form == Partitions::kList ? first : 1;
    MarkReady(*thread, *request, form == Partitions::kRange ? words.Get<int>(1) - first + 1 : listed);
  }
  return CallCounted(mpi, scope, words);
}

int OpenSession(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (scope) AnnounceLibrary();
  AllowAnyThread();
  const int result = CallAtAnyTime(mpi, scope, words);
  if (scope && result == MPI_SUCCESS) JoinSession(*words.Get<const Session*>(2));
  return result;
}

int CloseSession(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (const auto* session = words.Get<const Session*>(0)) WorldGroup::CloseSession(*session);
  StopCheckingBuffersInUse(false);
  return CallCounted(mpi, scope, words);
}

int CreateCommunicator(const Intercepted& mpi, CallScope& scope, const Words& words, Origin origin,
                       int parent_position, int result_position) {
  const auto* handle = words.Get<const MPI_Comm*>(result_position);
  Communicator* parent = nullptr;
  if (scope && parent_position != kAbsent &&
      CheckCommunicator(scope.site().id, words.Get<MPI_Comm>(parent_position))) {
    parent = communicators.Find(KeyOf(words.Get<MPI_Comm>(parent_position)));
  }
  Envelope envelope;
  if (parent != nullptr) {
    envelope.communicator = parent->metadata_id;
    if (origin != Origin::kGroup) envelope.sequence = ++parent->collectives;
  }
  RequireInitialized(scope);
  RequirePointer(scope, handle, "new communicator");
  if (origin == Origin::kThreads) AllowAnyThread();
  if (envelope.sequence != 0) CheckCollectiveThread(scope, *parent);
  const int result = CallAtAnyTime(mpi, scope, words, envelope, origin != Origin::kPendingCopy);
  if (result != MPI_SUCCESS || !IsRecording()) return result;
  NoteCreated(ObjectKind::kCommunicator, KeyOf(*handle), SiteOf(scope));
  if (scope && origin == Origin::kPendingCopy)
    TrackBareRequest(*words.Get<const MPI_Request*>(result_position + 1), scope.call());
  if (scope && origin != Origin::kThreads) AddCommunicator(*handle, origin, parent, 0, scope.site().id);
  return result;
}

int CreateAmongGroup(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const auto* handle = words.Get<const MPI_Comm*>(3);
  const int tag = words.Get<int>(2);
  const bool valid = scope && CheckCommunicator(scope.site().id, words.Get<MPI_Comm>(0));
  Communicator* parent = valid ? communicators.Find(KeyOf(words.Get<MPI_Comm>(0))) : nullptr;
  Envelope envelope;
  if (valid) {
    const GroupCall call = CountGroupCall(parent, words.Get<MPI_Group>(1), tag);
    envelope = {call.sequence, call.metadata_id, format::kNoPeer, tag};
  }
  RequirePointer(scope, handle, "new communicator");
  const int result = CallWaiting(mpi, scope, words, envelope);
  if (result != MPI_SUCCESS || !IsRecording()) return result;
  NoteCreated(ObjectKind::kCommunicator, KeyOf(*handle), SiteOf(scope));
  if (scope) AddCommunicator(*handle, Origin::kGroup, parent, tag, scope.site().id);
  return result;
}

int FreeCommunicator(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return Free<MPI_Comm>(mpi, scope, words, ObjectKind::kCommunicator,
                        [](MPI_Comm handle) { RemoveCommunicator(KeyOf(handle)); });
}

int SetCommunicatorName(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const int result = CallCounted(mpi, scope, words);
  if (scope && result == MPI_SUCCESS) NameCommunicator(words.Get<MPI_Comm>(0));
  return result;
}

int CreateDatatype(const Intercepted& mpi, CallScope& scope, const Words& words, Constructor form, bool wide,
                   int result_position) {
  if (scope) CheckConstructor(scope, form, wide, words.words, result_position);
  const int result = CallCounted(mpi, scope, words);
  if (result != MPI_SUCCESS || !IsRecording()) return result;
  const MPI_Datatype handle = *words.Get<const MPI_Datatype*>(result_position);
  NoteCreated(ObjectKind::kDatatype, KeyOf(handle), form == Constructor::kFortranKind ? 0 : SiteOf(scope));
  // A binding's datatype is about to describe the program's buffer, but how it is used is not the program's
  // doing.
  Datatype* type = scope || IsOutsideMpi() ? AddDatatype(handle) : nullptr;
  if (type != nullptr && form != Constructor::kStruct && form != Constructor::kFortranKind) {
    // Spares reading the layout of a datatype that is made for one message.
    const int position = form == Constructor::kResized ? 0 : result_position - 1;
    if (const Datatype* element = FindDatatype(words.Get<MPI_Datatype>(position), false))
      type->signature = LoadAcquire(element->signature);
  }
  if (type == nullptr || !scope || form == Constructor::kFortranKind) return result;
  type->site = scope.site().id;
  if (form == Constructor::kCopy) {
    const Datatype* original = datatypes.Find(KeyOf(words.Get<MPI_Datatype>(0)));
    type->uncommitted = original != nullptr && original->uncommitted;
  } else {
    type->uncommitted = true;
    type->type_class = kDerivedClass;
  }
  return result;
}

int CommitDatatype(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const auto* handle = words.Get<const MPI_Datatype*>(0);
  RequirePointer(scope, handle, "datatype");
  if (handle != nullptr && IsRecording()) {
    if (scope) CheckDatatype(scope.site().id, *handle);
    if (Datatype* type = datatypes.Find(KeyOf(*handle))) type->uncommitted = false;
  }
  return CallCounted(mpi, scope, words);
}

int FreeDatatype(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return Free<MPI_Datatype>(mpi, scope, words, ObjectKind::kDatatype,
                            [](MPI_Datatype handle) { datatypes.Remove(KeyOf(handle)); });
}

int SetDatatypeName(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const int result = CallCounted(mpi, scope, words);
  if (!scope || result != MPI_SUCCESS) return result;
  // Adding it anew drops a description that has the old name.
  const auto handle = words.Get<MPI_Datatype>(0);
  const Datatype* known = datatypes.Find(KeyOf(handle));
  const Datatype before = known == nullptr ? Datatype{} : *known;
  Datatype* type = AddDatatype(handle);
  if (type != nullptr && !type->permanent) {
    type->site = before.site;
    type->type_class = before.type_class;
    type->uncommitted = before.uncommitted;
  }
  return result;
}

int CreateOperator(const Intercepted& mpi, CallScope& scope, const Words& words, int commute_position,
                   int result_position) {
  const int result = CallCounted(mpi, scope, words);
  if (result != MPI_SUCCESS || !IsRecording()) return result;
  const MPI_Op handle = *words.Get<const MPI_Op*>(result_position);
  NoteCreated(ObjectKind::kOperator, KeyOf(handle), SiteOf(scope));
  if (scope)
    AddUserOperator(handle, words.Get<void*>(0), words.Get<int>(commute_position) != 0, scope.site().id);
  return result;
}

int FreeOperator(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return Free<MPI_Op>(mpi, scope, words, ObjectKind::kOperator, [](MPI_Op handle) {
    const Operator* op = FindOperator(handle);
    if (op != nullptr && op->name == nullptr) operators.Remove(KeyOf(handle));
  });
}

}  // namespace rankscope::probe::mpi
