// Files. Their bytes are counted and not kept. A file has a communicator of its own, which its collectives
// name.

#include "probe/mpi/buffer_origin.h"
#include "probe/mpi/file_checks.h"
#include "probe/mpi/requests.h"

namespace rankscope::probe::mpi {
namespace {

// Tracing a buffer describes its datatype, and a library makes a new one for most accesses.
constexpr uint64_t kTracedAccesses = 4;

struct SplitRead {
  uint32_t site;
  uint64_t size;
};

Mutex mutex;
Map<SplitRead> split_reads;  // By file, which may have only one at a time.

Envelope NextCollective(const CallScope& scope, MPI_File handle, Callers callers = Callers::kAll) {
  Communicator* file = scope && callers == Callers::kAll ? communicators.Find(KeyOf(handle)) : nullptr;
  return file == nullptr ? Envelope{} : Envelope{++file->collectives, file->metadata_id};
}

// For a call that has succeeded.
uint64_t BytesAsked(const Words& words, bool wide, int count_position) {
  const int64_t count = words.Number(count_position, wide);
  const Datatype* type =
      count > 0 ? FindDatatype(words.Get<MPI_Datatype>(count_position + 1), true) : nullptr;
  return type == nullptr ? 0 : count * type->size;
}

// Begins a read or a write, and checks its arguments. The buffer comes before the count, and before that may
// come an offset.
void BeginAccess(CallScope& scope, const Words& words, FileCall form, bool wide, int count_position,
                 Callers callers, bool writes) {
  const auto handle = words.Get<MPI_File>(0);
  const uint32_t site = scope.site().id;
  BeginWaiting(scope, NextCollective(scope, handle, callers));
  if (!library.usable) return;
  if (form == FileCall::kNonblocking)
    RequirePointer(scope, words.Get<const MPI_Request*>(count_position + 2), "request");
  if (form == FileCall::kSplit) NoteSplitBegun(handle, site);
  Operation operation;
  Transfer& transfer = writes ? operation.send : operation.receive;
  transfer.Set(words.Get<const void*>(count_position - 1), words.Number(count_position, wide),
               words.Get<MPI_Datatype>(count_position + 1));
  operation.Measure(false);
  const auto offset = words.Get<MPI_Offset>(1);
  CheckFileAccess(site, handle, count_position == 3 ? &offset : nullptr, transfer, writes);
  if (scope.kept() && scope.call().number <= kTracedAccesses) {
    operation.PrepareCapture();
    NoteBufferOrigins(scope, operation);
  }
  operation.Release();
}

// For a call that has begun.
int Finish(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const int result = CallWith(mpi, words);
  scope.End(result);
  return result;
}

// A read stops at the end of the file, so only its status tells how much it got.
int FinishWithStatus(const Intercepted& mpi, CallScope& scope, Words words, int position,
                     uint64_t& bytes_read) {
  const StatusOrOwn status(words.Get<MPI_Status*>(position));
  words.words[position] = reinterpret_cast<Word>(status.get());
  const int result = Finish(mpi, scope, words);
  bytes_read = result == MPI_SUCCESS && status.get() != nullptr ? ReceivedBytes(*status.get()) : 0;
  return result;
}

}  // namespace

int OpenFile(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (!scope) return CallWith(mpi, words);
  Communicator* parent = communicators.Find(KeyOf(words.Get<MPI_Comm>(0)));
  const Envelope envelope =
      parent == nullptr ? Envelope{} : Envelope{++parent->collectives, parent->metadata_id};
  scope.thread().opens_file = true;
  const int result = CallCounted(mpi, scope, words, envelope);
  scope.thread().opens_file = false;
  if (result != MPI_SUCCESS) return result;
  const MPI_File handle = *words.Get<const MPI_File*>(4);
  NoteFileOpened(handle, words.Get<int>(2), scope.site().id);
  if (parent != nullptr) AddFileCommunicator(KeyOf(handle), *parent, envelope.sequence, scope.site().id);
  return result;
}

int CloseFile(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const auto* handle = words.Get<const MPI_File*>(0);
  if (handle == nullptr || !IsRecording()) return CallCounted(mpi, scope, words);
  const Envelope envelope = NextCollective(scope, *handle);
  NoteFileClosed(scope, *handle);
  RemoveCommunicator(KeyOf(*handle));
  return CallWaiting(mpi, scope, words, envelope);
}

int UseFileCollectively(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return CallWaiting(mpi, scope, words, NextCollective(scope, words.Get<MPI_File>(0)));
}

int ReadFile(const Intercepted& mpi, CallScope& scope, const Words& words, FileCall form, bool wide,
             int count_position, Callers callers) {
  if (!scope) return CallWith(mpi, words);
  uint64_t bytes_read = 0;
  BeginAccess(scope, words, form, wide, count_position, callers, false);
  const int result = form == FileCall::kBlocking
                         ? FinishWithStatus(mpi, scope, words, count_position + 2, bytes_read)
                         : Finish(mpi, scope, words);
  if (result != MPI_SUCCESS) return result;
  const uint64_t size = BytesAsked(words, wide, count_position);
  if (form == FileCall::kBlocking) {
    scope.counter().bytes_received += Min(size, bytes_read);
  } else if (form == FileCall::kSplit) {
    const Lock lock(mutex);
    if (SplitRead* read = split_reads.Insert(KeyOf(words.Get<MPI_File>(0)))) *read = {scope.site().id, size};
  } else if (const MPI_Request handle = *words.Get<const MPI_Request*>(count_position + 2);
             IsAlreadyComplete(handle)) {
    TrackBareRequest(handle, scope.call());
  } else {
    Operation operation{};
    operation.kind = Operation::kFileRead;
    operation.receive.size = size;
    TrackRequest(handle, scope.call(), operation, false);
  }
  return result;
}

int EndRead(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (!scope) return CallWith(mpi, words);
  uint64_t bytes_read = 0;
  BeginWaiting(scope, NextCollective(scope, words.Get<MPI_File>(0)));
  const int result = FinishWithStatus(mpi, scope, words, 2, bytes_read);
  const uint64_t file = KeyOf(words.Get<MPI_File>(0));
  const Lock lock(mutex);
  if (const SplitRead* read = split_reads.Find(file)) {
    scope.thread().CounterFor(read->site, format::kNoPeer)->bytes_received += Min(read->size, bytes_read);
    split_reads.Erase(file);
  }
  return result;
}

int WriteFile(const Intercepted& mpi, CallScope& scope, const Words& words, FileCall form, bool wide,
              int count_position, Callers callers) {
  if (!scope) return CallWith(mpi, words);
  BeginAccess(scope, words, form, wide, count_position, callers, true);
  const int result = Finish(mpi, scope, words);
  if (result != MPI_SUCCESS) return result;
  if (form == FileCall::kNonblocking)
    TrackBareRequest(*words.Get<const MPI_Request*>(count_position + 2), scope.call());
  scope.counter().bytes_sent += BytesAsked(words, wide, count_position);
  return result;
}

}  // namespace rankscope::probe::mpi
