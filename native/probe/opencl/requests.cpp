#include "probe/opencl/requests.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>

#include "format/settings.h"
#include "probe/core/map.h"
#include "probe/core/process.h"

namespace rankscope::probe::opencl {
namespace {

constexpr uint64_t kPollMilliseconds = 100;
constexpr size_t kMaxObjects = 16;

struct Request {
  uint64_t serial;
  uint64_t object;
};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK uint64_t next_poll;
bool any;
char text[8192];                 // Lines of "kernel NAME" and of "object SERIAL PID ID".
const char* watched_from_start;  // Names between commas.
Request wanted[kMaxObjects];
RANKSCOPE_RESET_AT_FORK size_t wanted_count;
Map<bool> served;

bool IsListed(const char* list, const char* name, char before, char after) {
  const size_t length = strlen(name);
  for (const char* at = list; length > 0 && (at = strstr(at, name)) != nullptr; ++at) {
    if ((at == list || at[-1] == before) && (at[length] == after || at[length] == '\0')) return true;
  }
  return false;
}

void ReadRequests() {
  static char path[PATH_MAX];
  if (path[0] == '\0') {
    (void)snprintf(path, sizeof path, "%s/opencl-requests", process.root);
    const char* names = Setting("RANKSCOPE_WATCH_KERNELS");
    watched_from_start = names == nullptr ? nullptr : strdup(names);
  }
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  text[file < 0 ? 0 : Max<ssize_t>(0, read(file, text, sizeof text - 1))] = '\0';
  if (file >= 0) close(file);

  wanted_count = 0;
  for (char* at = text; wanted_count < kMaxObjects && (at = strstr(at, "object ")) != nullptr;) {
    const uint64_t serial = strtoull(at + strlen("object "), &at, 10);
    const uint64_t pid = strtoull(at, &at, 10);
    const uint64_t object = strtoull(at, &at, 10);
    const bool mine = pid == static_cast<uint64_t>(process.state->header.pid);
    if (mine && serial != 0 && object != 0 && served.Find(serial) == nullptr)
      wanted[wanted_count++] = {serial, object};
  }
  StoreRelease(any, wanted_count > 0 || watched_from_start != nullptr || strstr(text, "kernel ") != nullptr);
}

}  // namespace

bool HasRequests() {
  const uint64_t now = Ticks();
  if (now >= LoadAcquire(next_poll)) {
    const int saved_errno = errno;
    const Lock lock(mutex);
    StoreRelease(next_poll, now + kPollMilliseconds * process.ticks_per_millisecond);
    ReadRequests();
    errno = saved_errno;
  }
  return LoadAcquire(any);
}

bool IsWatched(const char* kernel) {
  const Lock lock(mutex);
  return IsListed(text, kernel, ' ', '\n') ||
         (watched_from_start != nullptr && IsListed(watched_from_start, kernel, ',', ','));
}

void ServeRequests(bool (*take)(uint64_t object, void* data), void* data) {
  Request offered[kMaxObjects];
  size_t count = 0;
  {
    const Lock lock(mutex);
    count = wanted_count;
    memcpy(offered, wanted, sizeof offered);
    wanted_count = 0;
  }
  for (size_t index = 0; index < count; ++index) {
    // Without the lock: it calls the driver, which may run the program's callbacks.
    const bool taken = take(offered[index].object, data);
    const Lock lock(mutex);
    if (taken) {
      served.Insert(offered[index].serial);
    } else if (wanted_count < kMaxObjects) {
      wanted[wanted_count++] = offered[index];
    }
  }
}

}  // namespace rankscope::probe::opencl
