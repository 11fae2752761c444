// Preloaded: a large write takes as long as on a busy network file system.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (size >= 256 * 1024) usleep(30000);
  return syscall(SYS_pwrite64, file, bytes, size, offset);
}
