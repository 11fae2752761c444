#include "probe/mpi/plain_wrappers.h"

#include "probe/mpi/aborts.h"
#include "probe/mpi/waits.h"
#include "probe/mpi/world.h"

namespace rankscope::probe::mpi {
namespace {

int CallWith(const Intercepted& mpi, const Words& words) {
  const Word* w = words.words;
  return mpi.Call(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12]);
}

// MPI may give the handle to another thread at once, so it is forgotten before it is freed. This goes for
// nested calls too: attribute callbacks free objects that the program made.
template <class Handle, class Forget>
int Free(const Intercepted& mpi, CallScope& scope, const Words& words, Forget forget) {
  const Handle* handle = words.Get<const Handle*>(0);
  if (handle != nullptr && IsRecording()) forget(*handle);
  return CallCounted(mpi, scope, words);
}

}  // namespace

int CallCounted(const Intercepted& mpi, CallScope& scope, const Words& words, const Subject& subject) {
  if (!scope) return CallWith(mpi, words);
  scope.Begin(subject);
  const int result = CallWith(mpi, words);
  scope.End(result);
  return result;
}

int Count(const Intercepted& mpi, CallScope& scope, const Words& words) {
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
  const ThreadCensus census;
  const int result = CallCounted(mpi, scope, words);
  if (!scope || result != MPI_SUCCESS) return result;
  JoinWorld();
  census.Report();
  WatchForAborts();
  return result;
}

int OpenSession(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (scope) AnnounceLibrary();
  const int result = CallCounted(mpi, scope, words);
  if (scope && result == MPI_SUCCESS) JoinSession(*words.Get<const Session*>(2));
  return result;
}

int CreateCommunicator(const Intercepted& mpi, CallScope& scope, const Words& words, Origin origin,
                       int parent_position, int result_position, int tag_position) {
  if (!scope) return CallWith(mpi, words);
  Communicator* parent =
      parent_position == kAbsent ? nullptr : communicators.Find(KeyOf(words.Get<MPI_Comm>(parent_position)));
  Subject subject;
  if (parent != nullptr) {
    subject.communicator = parent->fact_id;
    if (origin != Origin::kGroup) subject.sequence = ++parent->collectives;
  }
  const int result = CallCounted(mpi, scope, words, subject);
  if (result == MPI_SUCCESS) {
    const int tag = tag_position == kAbsent ? 0 : words.Get<int>(tag_position);
    AddCommunicator(*words.Get<const MPI_Comm*>(result_position), origin, parent, tag, scope.site().id);
  }
  return result;
}

int FreeCommunicator(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return Free<MPI_Comm>(mpi, scope, words, RemoveCommunicator);
}

int SetCommunicatorName(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const int result = CallCounted(mpi, scope, words);
  if (scope && result == MPI_SUCCESS) NameCommunicator(words.Get<MPI_Comm>(0));
  return result;
}

int CreateDatatype(const Intercepted& mpi, CallScope& scope, const Words& words, int result_position) {
  const int result = CallCounted(mpi, scope, words);
  if (scope && result == MPI_SUCCESS) AddDatatype(*words.Get<const MPI_Datatype*>(result_position));
  return result;
}

int FreeDatatype(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return Free<MPI_Datatype>(mpi, scope, words, [](MPI_Datatype handle) { datatypes.Remove(KeyOf(handle)); });
}

int SetDatatypeName(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const int result = CallCounted(mpi, scope, words);
  // Adding it anew drops a description that has the old name.
  if (scope && result == MPI_SUCCESS) AddDatatype(words.Get<MPI_Datatype>(0));
  return result;
}

int CreateOperator(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const int result = CallCounted(mpi, scope, words);
  if (scope && result == MPI_SUCCESS) {
    AddUserOperator(*words.Get<const MPI_Op*>(2), words.Get<void*>(0), words.Get<int>(1) != 0,
                    scope.site().id);
  }
  return result;
}

int FreeOperator(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return Free<MPI_Op>(mpi, scope, words, [](MPI_Op handle) {
    const Operator* op = FindOperator(handle);
    if (op != nullptr && op->name == nullptr) operators.Remove(KeyOf(handle));
  });
}

}  // namespace rankscope::probe::mpi
