#include "probe/core/node.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>

#include "format/clock.h"
#include "format/relay.h"
#include "format/settings.h"
#include "probe/core/files.h"
#include "probe/core/process.h"

namespace rankscope::probe {
namespace {

constexpr int64_t kSampledTimeout = 2 * kSecond;
constexpr int64_t kFullTimeout = 30 * kSecond;
// A program that recovers from its own faults must not wait at each of them.
constexpr int kNotesDelivered = 4;

char spool[PATH_MAX];
char relay_lock[PATH_MAX + 32];
RANKSCOPE_RESET_AT_FORK int64_t joined_spool_at;

// Containers on one node have a spool each, since a relay ends with its container and knows only its pids.
void NameSpool() {
  const char* storage = Setting("RANKSCOPE_NODE_DIR");
  utsname system{};
  uname(&system);
  struct stat pids {};
  stat("/proc/self/ns/pid", &pids);
  (void)snprintf(spool, sizeof spool, "%s/%s%s-%s-%lx", storage == nullptr ? "/tmp" : storage,
                 format::kSpoolPrefix, Setting("RANKSCOPE_JOB"), system.nodename, pids.st_ino);
  (void)snprintf(relay_lock, sizeof relay_lock, "%s/%s", spool, format::kRelayLockFile);
}

// Returns the spool's descriptor, locked, or -1. Retries, since an exiting relay may remove the folder.
int EnterSpool() {
  for (;;) {
    if (mkdir(spool, 0700) != 0 && errno != EEXIST) return -1;
    const int folder = open(spool, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 && errno == ENOENT) continue;
    struct stat status {};
    if (folder < 0 || fstat(folder, &status) != 0) return -1;
    errno = EPERM;
    const bool is_private = status.st_uid == geteuid() && (status.st_mode & 0077) == 0;
    const bool locked = is_private && TEMP_FAILURE_RETRY(flock(folder, LOCK_EX)) == 0;
    if (locked && (mkdirat(folder, format::kProcessesFolder, 0700) == 0 || errno == EEXIST)) return folder;
    const int error = errno;
    close(folder);
    errno = error;
    if (error != ENOENT) return -1;
  }
}

// Wakes the relay, and returns its pid, or 0 if there is none.
pid_t WakeRelay() {
  struct flock holder {};
  holder.l_type = F_WRLCK;
  const int file = open(relay_lock, O_RDWR | O_CLOEXEC);
  if (file < 0) return 0;
  const bool held = fcntl(file, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
  close(file);
  return held ? holder.l_pid : 0;
}

// Detaches first, since a launcher waits for whoever holds its pipes, and signals the rank's process group.
void BecomeRelay(char** command, char** environment) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  setsid();
  CloseAllFiles();
  for (int stream = 0; stream < format::kRelayLockFd; ++stream) open("/dev/null", O_RDWR);
  struct flock whole_file {};
  whole_file.l_type = F_WRLCK;
  if (fcntl(open(relay_lock, O_RDWR | O_CREAT, 0600), F_SETLK, &whole_file) != 0) return;
  execve(command[1], command + 1, environment);
  // Unpacking a .vsix may lose the permission to execute.
  if (errno == EACCES) execve(command[0], command, environment);
}

// Forks twice, and the first child sends no SIGCHLD, so that the program never sees an unknown child.
void StartRelay(char* program) {
  size_t count = 0;
  while (environ[count] != nullptr) ++count;
  auto** environment = static_cast<char**>(calloc(count + 1, sizeof(char*)));
  if (environment == nullptr) return;
  for (char **entry = environ, **next = environment; count-- > 0; ++entry) {
    if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) *next++ = *entry;
  }
  char* command[] = {const_cast<char*>(arch::kDynamicLoader), program, spool, nullptr};
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0));
  if (child == 0) {
    // The child is held until the relay runs or has failed.
    if (syscall(SYS_clone, CLONE_VFORK | SIGCHLD, nullptr, nullptr, nullptr, 0) == 0) {
      BecomeRelay(command, environment);
      unlink(relay_lock);
    }
    _exit(0);
  }
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, __WALL));
  free(static_cast<void*>(environment));
}

// Runs after the program's exit handlers and destructors, which may still call MPI or OpenCL.
__attribute__((destructor)) void FlushAtExit() {
  if (joined_spool_at == 0 || process.state == nullptr || getpid() != process.state->header.pid) return;
  StoreRelease(process.recording, false);
  StoreRelease(process.state->header.relay.leaving, 1);
  AwaitDelivery();
}

}  // namespace

SpoolLock::SpoolLock() {
  if (Setting("RANKSCOPE_JOB") == nullptr || (!IsOtherNode() && Setting("RANKSCOPE_SOCKET") == nullptr))
    return;
  static char message[2 * PATH_MAX];
  NameSpool();
  descriptor_ = EnterSpool();
  if (descriptor_ < 0) {
    (void)snprintf(message, sizeof message,
                   "cannot use %s: %s. Set RANKSCOPE_NODE_DIR to a folder on each node's own disk.", spool,
                   strerror(errno));
    failure_ = message;
    return;
  }
  Dl_info library{};
  dladdr(static_cast<const void*>(spool), &library);
  char program[PATH_MAX];
  (void)snprintf(program, sizeof program, "%.*srankscope-relay",
                 static_cast<int>(basename(library.dli_fname) - library.dli_fname), library.dli_fname);
  if (WakeRelay() == 0) StartRelay(program);
  const pid_t relay = WakeRelay();
  if (relay == 0) {
    unlinkat(descriptor_, format::kProcessesFolder, AT_REMOVEDIR);
    rmdir(spool);
    (void)snprintf(message, sizeof message, "%s did not start. Install RankScope again.", program);
    failure_ = message;
    return;
  }
  // Where only ancestors may trace, this lets the relay's children read stacks and debug.
  prctl(PR_SET_PTRACER, relay);
  joined_spool_at = Nanoseconds();
}

SpoolLock::~SpoolLock() {
  if (descriptor_ < 0) return;
  // A child that another thread has forked meanwhile shares the lock.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
  WakeRelay();
}

const char* SpoolLock::folder() const { return descriptor_ < 0 ? nullptr : spool; }

bool ConnectToBarrierOfRelay(int socket) {
  const SpoolLock spool_lock;
  if (spool_lock.folder() == nullptr || spool_lock.failure() != nullptr) return false;
  // The spool's own path may be too long for a socket.
  const int folder = open(spool, O_PATH | O_CLOEXEC);
  sockaddr_un barrier{AF_UNIX, {}};
  (void)snprintf(barrier.sun_path, sizeof barrier.sun_path, "/proc/self/fd/%d/%s", folder,
                 format::kBarrierSocket);
  bool connected = false;
  // A relay that has just started may not have opened it yet.
  for (const int64_t end = Nanoseconds() + kFullTimeout; Nanoseconds() < end; poll(nullptr, 0, 5)) {
    connected = connect(socket, reinterpret_cast<const sockaddr*>(&barrier), sizeof barrier) == 0;
    if (connected || WakeRelay() == 0) break;
  }
  close(folder);
  return connected;
}

// A link that is known to be down costs no time, and under `sampled` the wait never exceeds the timeout.
void AwaitDelivery() {
  format::RelayState& relay = process.state->header.relay;
  const uint32_t asked = __atomic_add_fetch(&relay.asked, 1, __ATOMIC_SEQ_CST);
  const int64_t began = Nanoseconds();
  const int saved_errno = errno;
  for (const bool has_relay = WakeRelay() != 0; has_relay && LoadAcquire(relay.delivered) < asked;) {
    const int64_t answered_at = Max(LoadAcquire(relay.answered_at), joined_spool_at);
    if (Nanoseconds() >
        (process.full_capture ? answered_at + kFullTimeout : Min(answered_at, began) + kSampledTimeout))
      break;
    poll(nullptr, 0, 1);
  }
  errno = saved_errno;
}

void DeliverCrashNote() {
  static RANKSCOPE_RESET_AT_FORK int notes;
  if (joined_spool_at != 0 && ++notes <= kNotesDelivered) AwaitDelivery();
}

}  // namespace rankscope::probe
