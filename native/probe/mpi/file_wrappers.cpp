// Reads and writes of files. Their bytes are counted and not kept.

#include "probe/mpi/plain_wrappers.h"
#include "probe/mpi/requests.h"

namespace rankscope::probe::mpi {
namespace {

struct SplitRead {
  uint32_t site;
  uint64_t size;
};

Mutex mutex;
Map<SplitRead> split_reads;  // By file, which may have only one at a time.

// For a call that has succeeded.
uint64_t BytesAsked(const Words& words, bool wide, int count_position) {
  const int64_t count = words.Number(count_position, wide);
  const Datatype* type =
      count > 0 ? FindDatatype(words.Get<MPI_Datatype>(count_position + 1), true) : nullptr;
  return type == nullptr ? 0 : count * type->size;
}

// A read stops at the end of the file, so only its status tells how much it got.
int CallForStatus(const Intercepted& mpi, CallScope& scope, Words words, int position, uint64_t& bytes_read) {
  const StatusOrOwn status(words.Get<MPI_Status*>(position));
  words.words[position] = reinterpret_cast<Word>(status.get());
  const int result = CallCounted(mpi, scope, words);
  bytes_read = result == MPI_SUCCESS && status.get() != nullptr ? ReceivedBytes(*status.get()) : 0;
  return result;
}

}  // namespace

int ReadFile(const Intercepted& mpi, CallScope& scope, const Words& words, FileCall form, bool wide,
             int count_position) {
  if (!scope) return CallWith(mpi, words);
  uint64_t bytes_read = 0;
  const int result = form == FileCall::kBlocking
                         ? CallForStatus(mpi, scope, words, count_position + 2, bytes_read)
                         : CallCounted(mpi, scope, words);
  if (result != MPI_SUCCESS) return result;
  const uint64_t size = BytesAsked(words, wide, count_position);
  if (form == FileCall::kBlocking) {
    scope.counter().bytes_received += Min(size, bytes_read);
  } else if (form == FileCall::kSplit) {
    const Lock lock(mutex);
    if (SplitRead* read = split_reads.Insert(KeyOf(words.Get<MPI_File>(0)))) *read = {scope.site().id, size};
  } else if (const MPI_Request handle = *words.Get<const MPI_Request*>(count_position + 2);
             !IsAlreadyComplete(handle)) {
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
  const int result = CallForStatus(mpi, scope, words, 2, bytes_read);
  const uint64_t file = KeyOf(words.Get<MPI_File>(0));
  const Lock lock(mutex);
  if (const SplitRead* read = split_reads.Find(file)) {
    scope.thread().CounterFor(read->site, format::kNoPeer)->bytes_received += Min(read->size, bytes_read);
    split_reads.Erase(file);
  }
  return result;
}

int WriteFile(const Intercepted& mpi, CallScope& scope, const Words& words, FileCall form, bool wide,
              int count_position) {
  const int result = form == FileCall::kNonblocking ? MakeRequest(mpi, scope, words, count_position + 2)
                                                    : CallCounted(mpi, scope, words);
  if (scope && result == MPI_SUCCESS) scope.counter().bytes_sent += BytesAsked(words, wide, count_position);
  return result;
}

}  // namespace rankscope::probe::mpi
