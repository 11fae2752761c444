#include "addon/reader/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

namespace rankscope::reader {

// O_NONBLOCK, so that a pipe in a file's place cannot hang the reader.
File::File(std::string path, bool writable)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), (writable ? O_RDWR | O_NOFOLLOW : O_RDONLY) | O_CLOEXEC | O_NONBLOCK)),
      open_error_(errno) {}

File::~File() {
  if (exists()) close(descriptor_);
}

uint64_t File::Size() const {
  struct stat status {};
  return exists() && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

bool File::IsLocked() const {
  struct flock probe {};
  probe.l_type = F_RDLCK;
  return exists() && fcntl(descriptor_, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

void File::Read(uint64_t offset, void* destination, size_t size) const {
  for (size_t done = 0; done < size;) {
    if (!exists()) Reject("cannot be opened (" + std::generic_category().message(open_error_) + ")");
    const ssize_t count = pread(descriptor_, static_cast<char*>(destination) + done, size - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) Reject("is cut short");
    if (count < 0 && errno != EINTR)
      Reject("cannot be read (" + std::generic_category().message(errno) + ")");
    if (count > 0) done += count;
  }
  // A system call does not keep Arm from reordering loads, and readers check one read by the next.
  std::atomic_thread_fence(std::memory_order_acquire);
}

void File::Write(uint64_t offset, const void* bytes, size_t size) const {
  if (pwrite(descriptor_, bytes, size, static_cast<off_t>(offset)) != static_cast<ssize_t>(size)) {
    Reject("cannot be written (" + std::generic_category().message(exists() ? errno : open_error_) + ")");
  }
}

void File::Reject(const std::string& fault) const {
  throw Damage("the file " + path_.substr(path_.rfind('/') + 1) + " " + fault);
}

}  // namespace rankscope::reader
