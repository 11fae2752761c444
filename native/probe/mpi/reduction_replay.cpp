#include "probe/mpi/reduction_replay.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <climits>
#include <cstdio>

#include "format/settings.h"
#include "probe/core/budget.h"
#include "probe/core/metadata.h"
#include "probe/mpi/confined_fork.h"

namespace rankscope::probe::mpi {
namespace {

constexpr uint64_t kMaxInputBytes = uint64_t{64} * 1024;
constexpr int64_t kMaxSpanBytes = int64_t{64} << 20;
// A site's first calls are replayed, up to this many, and then each call whose number is a power of two.
constexpr uint64_t kFirstCalls = 32;

using ReduceLocal = decltype(&PMPI_Reduce_local);

// Null unless replay was asked for.
const char* RecordingToShareIn() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static const char* recording;
  pthread_once(&once, [] {
    const char* asked = Setting("RANKSCOPE_REPLAY_USER_OPS");
    const char* folder = Setting("RANKSCOPE_RECORDING");
    if (asked != nullptr && strcmp(asked, "1") == 0 && folder != nullptr) recording = strdup(folder);
  });
  return recording;
}

bool IsReplayed(const format::Call& call, const Operation& operation, uint64_t size) {
  const bool chosen = call.number <= kFirstCalls || (call.number & (call.number - 1)) == 0;
  return chosen && RecordingToShareIn() != nullptr && operation.communicator != nullptr && size > 0 &&
         size <= kMaxInputBytes && HasRoomForMinorMetadata("replays of user-defined operators");
}

// Moves `size` bytes to or from the file of one rank's input.
bool MoveInput(const format::Call& call, const Communicator& communicator, int rank, uint8_t* bytes,
               uint64_t size, bool writing) {
  constexpr uint64_t kDiskBlock = 4096;
  if (writing && !ClaimSpace(size + kDiskBlock, format::Claim::kListing)) {
    NoteUnlisted("replays of user-defined operators");
    return false;
  }
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/replay", RecordingToShareIn());
  if (writing) mkdir(path, 0700);
  snprintf(path, sizeof path, "%s/replay/%" PRIx64 "-%" PRIu64 "-%d", RecordingToShareIn(),
           communicator.identity, call.sequence, rank);
  const int file = open(path, O_CLOEXEC | (writing ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY), 0600);
  if (file < 0) return false;
  const ssize_t moved = writing ? write(file, bytes, size) : read(file, bytes, size);
  close(file);
  return moved == static_cast<ssize_t>(size);
}

// Packed inputs, end to end. The child turns each into the fold of all up to it.
struct Fold {
  const Datatype* type;
  MPI_Op op;
  ReduceLocal reduce_local;
  uint8_t* steps;
  uint64_t size;
  int inputs;

  int64_t count() const { return static_cast<int64_t>(size) / type->size; }

  template <class Visit>
  void ForEachRunAt(uintptr_t origin, Visit visit) const {
    uint64_t remaining = size;
    ForEachRun(*type->map, origin, count(), remaining, visit);
  }

  void Copy(int step, uintptr_t origin, bool packing) const {
    uint8_t* packed = steps + step * size;
    ForEachRunAt(origin, [&](const void* run, uint64_t length) {
      void* unpacked = const_cast<void*>(run);
      memcpy(packing ? packed : unpacked, packing ? unpacked : packed, length);
      packed += length;
      return true;
    });
  }

  bool Run() const {
    // The function may touch whole structs, padding included.
    int64_t low = Min<int64_t>(0, type->map->lower_bound);
    int64_t high = Max<int64_t>(0, type->map->lower_bound + count() * type->extent);
    ForEachRunAt(0, [&](const void* run, uint64_t length) {
      low = Min<int64_t>(low, reinterpret_cast<intptr_t>(run));
      high = Max<int64_t>(high, reinterpret_cast<intptr_t>(run) + static_cast<int64_t>(length));
      return true;
    });
    low &= -int64_t{Thread::kPageSize};
    if (high - low > kMaxSpanBytes) return false;
    uintptr_t origins[2];
    for (uintptr_t& origin : origins) {
      void* memory = mmap(nullptr, high - low, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (memory == MAP_FAILED) return false;
      origin = reinterpret_cast<uintptr_t>(memory) - low;
    }
    Copy(0, origins[0], false);
    for (int step = 1; step < inputs; ++step) {
      const uintptr_t before = origins[(step - 1) % 2];
      const uintptr_t next = origins[step % 2];
      Copy(step, next, false);
      const int result = reduce_local(reinterpret_cast<void*>(before), reinterpret_cast<void*>(next),
                                      static_cast<int>(count()), type->handle, op);
      if (result != MPI_SUCCESS) return false;
      Copy(step, next, true);
    }
    return true;
  }
};

// FNV-1a. With it the host makes sure that the files held the inputs that it has on record.
uint32_t Checksum(uint32_t hash, const uint8_t* bytes, uint64_t size) {
  for (uint64_t index = 0; index < size; ++index) hash = (hash ^ bytes[index]) * 16777619U;
  return hash;
}

void AddHex(MetadataRecord& metadata, const char* key, const uint8_t* bytes, uint64_t size) {
  char* text = Allocate<char>(2 * size);
  if (text == nullptr) return;
  for (uint64_t digit = 0; digit < 2 * size; ++digit) {
    text[digit] = "0123456789abcdef"[bytes[digit / 2] >> (digit % 2 == 0 ? 4 : 0) & 15];
  }
  metadata.Text(key, text, 2 * size);
  free(text);
}

void FoldAndWrite(const format::Call& call, const Communicator& communicator, Fold& fold,
                  uint32_t* checksums) {
  static bool gave_up;
  const IntList& ranks = communicator.peers();
  // In a scan, later ranks need not have arrived.
  for (uint32_t hash = 2166136261U; fold.inputs < ranks.size; ++fold.inputs) {
    uint8_t* input = fold.steps + fold.inputs * fold.size;
    if (!MoveInput(call, communicator, ranks.items[fold.inputs], input, fold.size, false)) break;
    checksums[fold.inputs] = hash = Checksum(hash, input, fold.size);
  }
  if (fold.inputs == 0 || LoadAcquire(gave_up)) return;
  const auto run = [](const void* context) { return static_cast<const Fold*>(context)->Run(); };
  const ForkOutcome outcome = RunInConfinedFork(run, &fold, fold.steps);
  if (outcome == ForkOutcome::kTimedOut) StoreRelease(gave_up, true);

  MetadataRecord metadata("reduction.replay");
  metadata.Number("site", call.site).Hex("communicator", communicator.identity);
  metadata.Number("sequence", static_cast<int64_t>(call.sequence));
  metadata.Flag("failed", outcome != ForkOutcome::kSucceeded).BeginList("steps");
  for (int inputs = 1; outcome == ForkOutcome::kSucceeded && inputs <= fold.inputs; ++inputs) {
    const bool may_be_own =
        inputs == communicator.rank || inputs == communicator.rank + 1 || inputs == ranks.size;
    if (!may_be_own && ranks.size * fold.size > kMaxInputBytes / 16) continue;
    metadata.BeginObject(nullptr).Number("inputs", inputs).Number("checksum", checksums[inputs - 1]);
    AddHex(metadata, "bytes", fold.steps + (inputs - 1) * fold.size, fold.size);
    metadata.EndObject();
  }
  metadata.EndList().Write();
}

}  // namespace

void ShareInputForReplay(Thread& thread, const format::Call& call, Operation& operation) {
  const Transfer& send = operation.send;
  if (!IsReplayed(call, operation, send.size)) return;
  const int saved_errno = errno;
  operation.capture_limit = Max(operation.capture_limit, kMaxInputBytes);
  operation.PrepareCapture();
  auto* packed = send.CanCapture() ? Allocate<uint8_t>(send.size) : nullptr;
  uint8_t* next = packed;
  const auto pack = [&](const void* run, uint64_t length) {
    if (!thread.CanRead(run, length)) return false;
    next = static_cast<uint8_t*>(mempcpy(next, run, length));
    return true;
  };
  const Communicator& communicator = *operation.communicator;
  if (packed != nullptr && send.ForEachRun(send.size, pack) == send.size) {
    MoveInput(call, communicator, communicator.members.items[communicator.rank], packed, send.size, true);
  }
  free(packed);
  errno = saved_errno;
}

void Replay(const format::Call& call, const Operation& operation) {
  const Transfer& receive = operation.receive;
  const uint64_t size = Max(operation.send.size, receive.size);
  if (!IsReplayed(call, operation, size) || !receive.type->CanCapture()) return;
  // The program may have freed either handle while a request was pending.
  if (FindOperator(operation.op_handle) != operation.op ||
      FindDatatype(receive.handle, false) != receive.type)
    return;
  const int saved_errno = errno;
  const int ranks = operation.communicator->peers().size;
  const auto reduce_local = reinterpret_cast<ReduceLocal>(FindObject("PMPI_Reduce_local"));
  void* shared = mmap(nullptr, ranks * size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  auto* checksums = Allocate<uint32_t>(ranks);
  if (reduce_local != nullptr && shared != MAP_FAILED && checksums != nullptr) {
    Fold fold{receive.type, operation.op_handle, reduce_local, static_cast<uint8_t*>(shared), size, 0};
    FoldAndWrite(call, *operation.communicator, fold, checksums);
  }
  if (shared != MAP_FAILED) munmap(shared, ranks * size);
  free(checksums);
  errno = saved_errno;
}

}  // namespace rankscope::probe::mpi
