#include "probe/core/process.h"

#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>

#include "format/clock.h"
#include "format/settings.h"
#include "probe/core/code.h"
#include "probe/core/crash.h"
#include "probe/core/debugger.h"
#include "probe/core/files.h"
#include "probe/core/history.h"
#include "probe/core/launcher.h"
#include "probe/core/metadata.h"
#include "probe/core/node.h"
#include "probe/core/thread.h"

#ifdef __aarch64__
int rankscope_tick_shift = rankscope::arch::TickShift();
__thread uint64_t rankscope_last_tick;
#endif

namespace rankscope::probe {

Process process;

namespace {

constexpr int64_t kFirstCalibrationNanoseconds = 200'000;

int64_t start_monotonic;
RANKSCOPE_RESET_AT_FORK int stop_error;
RANKSCOPE_RESET_AT_FORK pthread_once_t opened;
bool is_forked;

ClockReading<uint64_t> ReadTicksAndMonotonic() {
  return ReadBothClocks([] { return Ticks(); }, CLOCK_MONOTONIC);
}

void StartClock(format::ProcessHeader& header) {
  const auto start = ReadTicksAndMonotonic();
  start_monotonic = start.nanoseconds;
  header.start_ticks = start.other;
  header.start_unix_nanoseconds = MonotonicEpoch() + start_monotonic;
  while (Nanoseconds(CLOCK_MONOTONIC) - start_monotonic < kFirstCalibrationNanoseconds) arch::Pause();
  CalibrateClock();
  process.ticks_per_millisecond = static_cast<uint64_t>(1e-3 / header.seconds_per_tick);
}

void NoteExit(int code, void* /*unused*/) {
  if (process.state == nullptr || getpid() != process.state->header.pid) return;
  format::ProcessHeader& header = process.state->header;
  CalibrateClock();
  ReleaseUnusedHistory();
  header.exit_code = code & 0xff;
  if (header.exit_code != 0) NoteCrash(CrashCause::kExit, header.exit_code);
  StoreRelease(header.exited, 1);
}

// A forked child starts a record of its own at its first call, if it makes any.
void LeaveRecordingToParent() {
  const int saved_errno = errno;
  process.recording = false;
  process.inherits_mpi = process.uses_mpi;
  this_thread = nullptr;
  is_forked = true;
  MappedFile::DetachAll();
  ResetVariablesAtFork();
  errno = saved_errno;
}

void WriteProcessMetadata() {
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, sizeof host - 1);
  MetadataRecord("process")
      .Text("host", host)
      .Text("architecture", arch::kName)
      .Text("executable", ExecutablePath())
      .Flag("forked", is_forked)
      .Write();
}

void Open() {
  const char* recording = Setting("RANKSCOPE_RECORDING");
  if (recording == nullptr) return;
  // A forked child inherits both handlers.
  if (!is_forked) {
    on_exit(NoteExit, nullptr);
    pthread_atfork(nullptr, nullptr, LeaveRecordingToParent);
  }
  rankscope_await_debugger();  // A program that loads MPI or OpenCL by itself was not held before `main`.
  ListenForDebugger(recording);
  const SpoolLock spool;
  if (spool.failure() != nullptr) {
    dprintf(STDERR_FILENO, "rankscope: process %d runs unrecorded: %s\n", getpid(), spool.failure());
    return;
  }
  process.root = spool.folder() != nullptr ? spool.folder() : strdup(recording);
  process.is_relayed = spool.folder() != nullptr;
  if (!JoinBudget(process.root, process.is_relayed)) return;
  static RANKSCOPE_RESET_AT_FORK MappedFile file;
  constexpr size_t kSize = sizeof(format::StateFile);
  if (!CreateProcessFolder(process.root) || !file.Create(format::kStateFile, kSize, kSize, true)) {
    // With no state file to leave the cause in, the job's standard error is the only way to the user.
    dprintf(STDERR_FILENO, "rankscope: process %d runs unrecorded: cannot write to %s: %s\n", getpid(),
            process.root, strerror(stop_error));
    return;
  }
  process.state = static_cast<format::StateFile*>(file.address());
  const char* capture = Setting("RANKSCOPE_CAPTURE");
  process.full_capture = capture != nullptr && strcmp(capture, "full") == 0;
  ShareBudgetAmong(LauncherFromEnvironment().size);

  format::ProcessHeader& header = process.state->header;
  header.version = format::kFormatVersion;
  header.pid = getpid();
  StartClock(header);
  OpenMetadata();
  OpenHistory();
  StoreRelease(process.recording, true);
  WriteProcessMetadata();
  StoreRelease(header.magic, format::kMagic);
}

}  // namespace

bool StartRecording() {
  if (!process.inherits_mpi) pthread_once(&opened, Open);
  return IsRecording();
}

void StartRecordingOpenCl() { pthread_once(&opened, Open); }

void StopRecording(int error) {
  if (stop_error == 0) stop_error = error;
  if (IsRecording()) StoreRelease(process.state->header.stop_errno, stop_error);
  StoreRelease(process.recording, false);
}

void* AllocateBytes(size_t count, size_t size) {
  void* memory = calloc(Max<size_t>(count, 1), size);
  if (memory == nullptr) StopRecording(ENOMEM);
  return memory;
}

void CalibrateClock() {
  format::ProcessHeader& header = process.state->header;
  const auto now = ReadTicksAndMonotonic();
  header.seconds_per_tick = 1e-9 * static_cast<double>(now.nanoseconds - start_monotonic) /
                            static_cast<double>(Max<uint64_t>(1, now.other - header.start_ticks));
}

}  // namespace rankscope::probe

void rankscope_report_failure(const char* cause_and_remedy) {
  using namespace rankscope::probe;
  if (StartRecording()) MetadataRecord("failure").Text("message", cause_and_remedy).Write();
}
