// Files. Their bytes are counted and not kept. A file has a communicator of its own, which its collectives
// name.

#include <utility>

#include "probe/mpi/buffer_origin.h"
#include "probe/mpi/file_checks.h"
#include "probe/mpi/heap_overruns.h"
#include "probe/mpi/pending_buffers.h"
#include "probe/mpi/requests.h"

namespace rankscope::probe::mpi {
namespace {

// Tracing a buffer describes its datatype, and a library makes a new one for most accesses.
constexpr uint64_t kTracedAccesses = 4;

struct SplitAccess {
  uint32_t site;
  uint64_t size;  // Of a read.
  PendingBuffers* buffer;
};

Mutex mutex;
Map<SplitAccess> split_accesses;  // By file, which may have only one at a time.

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
// come an offset. Of the operation that it returns, only the kind and the pending buffer are set.
Operation BeginAccess(CallScope& scope, const Words& words, FileCall form, bool wide, int count_position,
                      Callers callers, bool writes) {
  const auto handle = words.Get<MPI_File>(0);
  const uint32_t site = scope.site().id;
  BeginWaiting(scope, NextCollective(scope, handle, callers));
  Operation rest{};
  rest.kind = writes ? Operation::kFileWrite : Operation::kFileRead;
  if (!library.usable) return rest;
  if (form == FileCall::kNonblocking)
    RequirePointer(scope, words.Get<const MPI_Request*>(count_position + 2), "request");
  if (form == FileCall::kSplit) NoteSplitBegun(handle, site);
  Operation operation = rest;
  Transfer& transfer = writes ? operation.send : operation.receive;
  transfer.Set(words.Get<const void*>(count_position - 1), words.Number(count_position, wide),
               words.Get<MPI_Datatype>(count_position + 1));
  operation.Measure(false);
  const auto offset = words.Get<MPI_Offset>(1);
  CheckFileAccess(site, handle, count_position == 3 ? &offset : nullptr, transfer, writes);
  if (scope.kept() && scope.call().number <= kTracedAccesses) {
    operation.PrepareCapture();
    NoteBufferOrigins(scope, operation);
    CheckHeapBlocks(scope, operation, BufferRole::kFile, BufferRole::kFile);
    operation.capture_limit = scope.capture_limit();
    if (form != FileCall::kBlocking) CheckBuffers(scope.thread(), scope.call(), operation, true);
  }
  if (form != FileCall::kBlocking && transfer.type != nullptr) {
    transfer.type->ReadMap();
    AcceptPendingBuffers(scope.thread(), scope.call(), operation);
  }
  rest.pending = std::exchange(operation.pending, nullptr);
  operation.Release();
  return rest;
}

// For a read or a write that has returned. It takes over what `operation` holds.
void TrackAccess(const CallScope& scope, const Words& words, FileCall form, int count_position, int result,
                 Operation& operation) {
  if (result != MPI_SUCCESS || form == FileCall::kBlocking) return operation.Release();
  if (form == FileCall::kSplit) {
    const Lock lock(mutex);
    if (SplitAccess* access = split_accesses.Insert(KeyOf(words.Get<MPI_File>(0)))) {
      *access = {scope.site().id, operation.receive.size, std::exchange(operation.pending, access->buffer)};
    }
    return operation.Release();
  }
  const MPI_Request handle = *words.Get<const MPI_Request*>(count_position + 2);
  if (!IsAlreadyComplete(handle)) return TrackRequest(handle, scope.call(), operation, false);
  TrackBareRequest(handle, scope.call());
  operation.Release();
}

// Call it once the call that ends the file's split access has begun. The site is 0 if there is none.
SplitAccess EndSplitAccess(const CallScope& scope, MPI_File handle) {
  const Lock lock(mutex);
  const SplitAccess* known = split_accesses.Find(KeyOf(handle));
  const SplitAccess access = known == nullptr ? SplitAccess{} : *known;
  split_accesses.Erase(KeyOf(handle));
  Operation operation{};
  operation.pending = access.buffer;
  CompletePendingBuffers(scope.thread(), operation, {});
  return access;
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
  Operation operation = BeginAccess(scope, words, form, wide, count_position, callers, false);
  const int result = form == FileCall::kBlocking
                         ? FinishWithStatus(mpi, scope, words, count_position + 2, bytes_read)
                         : Finish(mpi, scope, words);
  if (result == MPI_SUCCESS) operation.receive.size = BytesAsked(words, wide, count_position);
  scope.counter().bytes_received += Min(operation.receive.size, bytes_read);
  TrackAccess(scope, words, form, count_position, result, operation);
  return result;
}

int EndRead(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (!scope) return CallWith(mpi, words);
  uint64_t bytes_read = 0;
  BeginWaiting(scope, NextCollective(scope, words.Get<MPI_File>(0)));
  const SplitAccess read = EndSplitAccess(scope, words.Get<MPI_File>(0));
  const int result = FinishWithStatus(mpi, scope, words, 2, bytes_read);
  if (read.site != 0)
    scope.thread().CounterFor(read.site, format::kNoPeer)->bytes_received += Min(read.size, bytes_read);
  return result;
}

int EndWrite(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (!scope) return CallWith(mpi, words);
  BeginWaiting(scope, NextCollective(scope, words.Get<MPI_File>(0)));
  EndSplitAccess(scope, words.Get<MPI_File>(0));
  return Finish(mpi, scope, words);
}

int WriteFile(const Intercepted& mpi, CallScope& scope, const Words& words, FileCall form, bool wide,
              int count_position, Callers callers) {
  if (!scope) return CallWith(mpi, words);
  Operation operation = BeginAccess(scope, words, form, wide, count_position, callers, true);
  const int result = Finish(mpi, scope, words);
  TrackAccess(scope, words, form, count_position, result, operation);
  if (result != MPI_SUCCESS) return result;
  scope.counter().bytes_sent += BytesAsked(words, wide, count_position);
  return result;
}

}  // namespace rankscope::probe::mpi
