#include "probe/core/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <climits>
#include <cstdio>

#include "format/recording.h"
#include "probe/core/budget.h"

namespace rankscope::probe {
namespace {

constexpr size_t kGrowthStep = 16384;

RANKSCOPE_RESET_AT_FORK char process_folder[PATH_MAX];
RANKSCOPE_RESET_AT_FORK MappedFile* newest_mapped;

bool Fail(int error) {
  StopRecording(error);
  return false;
}

struct Path {
  explicit Path(const char* name) { (void)snprintf(text, sizeof text, "%s/%s", process_folder, name); }
  Path(const char* prefix, uint64_t number) {
    (void)snprintf(text, sizeof text, "%s/%s%" PRIu64, process_folder, prefix, number);
  }
  char text[PATH_MAX + 64];
};

class OpenFile {
 public:
  explicit OpenFile(const Path& path, int flags = O_RDWR | O_CREAT)
      : descriptor_(open(path.text, flags | O_CLOEXEC, 0600)) {}
  ~OpenFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  int descriptor() const { return descriptor_; }

  // Writing past `ulimit -f` would raise SIGXFSZ in the job.
  bool MayGrowTo(uint64_t size) const {
    if (descriptor_ < 0) return Fail(errno);
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur || Fail(EFBIG);
  }

  bool Claim(size_t from, size_t to) const {
    if (!MayGrowTo(to)) return false;
    int error = EINTR;
    while (error == EINTR) {
      error = posix_fallocate(descriptor_, static_cast<off_t>(from), static_cast<off_t>(to - from));
    }
    return error == 0 || Fail(error);
  }

 private:
  int descriptor_;
};

// Under `ulimit -v`, address space that is only reserved is taken from the job. A file is then mapped only as
// far as it is used, at an address far from both the heap and other mappings, where it can grow. Else null.
void* PlaceToGrow(size_t capacity) {
  constexpr uintptr_t kSpacing = 1 << 20;
  static uintptr_t next = uintptr_t{0x2a} << 40;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return nullptr;
  const uintptr_t room = (capacity / kSpacing + 2) * kSpacing;
  return reinterpret_cast<void*>(__atomic_fetch_add(&next, room, __ATOMIC_RELAXED));
}

}  // namespace

bool CreateProcessFolder(const char* recording) {
  const int length = snprintf(process_folder, sizeof process_folder, "%s/%s/%d-XXXXXX", recording,
                              format::kProcessesFolder, getpid());
  if (length >= PATH_MAX) return Fail(ENAMETOOLONG);
  return mkdtemp(process_folder) != nullptr || Fail(errno);
}

bool WriteToFile(const char* prefix, uint64_t number, uint64_t offset, const void* bytes, size_t size) {
  if (process_folder[0] == '\0') return false;
  const OpenFile file(Path(prefix, number));
  if (!file.MayGrowTo(offset + size)) return false;
  for (size_t done = 0; done < size;) {
    const ssize_t count = pwrite(file.descriptor(), static_cast<const char*>(bytes) + done, size - done,
                                 static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return Fail(errno);
    if (count > 0) done += count;
  }
  return true;
}

bool FileHolds(const char* prefix, uint64_t number, uint64_t offset, const void* bytes, size_t size) {
  const OpenFile file(Path(prefix, number), O_RDONLY);
  char chunk[8192];
  for (size_t done = 0; done < size; done += sizeof chunk) {
    const size_t length = Min(sizeof chunk, size - done);
    const ssize_t count = pread(file.descriptor(), chunk, length, static_cast<off_t>(offset + done));
    if (count != static_cast<ssize_t>(length) ||
        memcmp(chunk, static_cast<const char*>(bytes) + done, length) != 0)
      return false;
  }
  return true;
}

bool ShareDatatype(const char* root, const char* name, const char* text, size_t size) {
  constexpr size_t kDiskBlock = 4096;
  const size_t space = (size / kDiskBlock + 1) * kDiskBlock;
  char path[PATH_MAX + 64];
  (void)snprintf(path, sizeof path, "%s/%s/%s", root, format::kDatatypesFolder, name);
  if (access(path, F_OK) == 0) return true;
  if (!ClaimSpaceForDatatype(space)) return false;
  // Written to a temporary file first, since another process may refer to the file as soon as it exists.
  constexpr const char* kTemporary = "datatype-";
  const bool written = WriteToFile(kTemporary, 0, 0, text, size);
  char* slash = strrchr(path, '/');
  *slash = '\0';
  mkdir(path, 0700);
  *slash = '/';
  // Where there are no hard links, two processes may both be charged for the file.
  const Path temporary(kTemporary, 0);
  const bool added =
      written && (link(temporary.text, path) == 0 || (errno != EEXIST && rename(temporary.text, path) == 0));
  unlink(temporary.text);
  if (!added) ReleaseSpaceOfDatatype(space);
  return added || access(path, F_OK) == 0;
}

void RemoveFile(const char* prefix, uint64_t number) { unlink(Path(prefix, number).text); }

void CloseAllFiles() {
  // The kernel's number, which older C libraries do not have.
  constexpr int kCloseRange = 436;
  if (syscall(kCloseRange, 0, ~0U, 0) == 0) return;
  for (int file = 0, end = getdtablesize(); file < end; ++file) close(file);
}

bool MappedFile::Create(const char* name, size_t size, size_t capacity, bool locked) {
  if (process_folder[0] == '\0') return false;  // A forked child that has no record.
  (void)snprintf(name_, sizeof name_, "%s", name);
  // The state file's space was claimed before the folder was made.
  if (!locked && !ClaimSpace(size, format::Claim::kCounts)) return Fail(format::kOverBudget);
  const OpenFile file{Path(name_)};
  if (!file.Claim(0, size)) return false;
  if (locked) {
    struct flock whole_file {};
    whole_file.l_type = F_WRLCK;
    if (fcntl(file.descriptor(), F_OFD_SETLK, &whole_file) != 0) return Fail(errno);
  }
  void* place = PlaceToGrow(capacity);
  grows_in_place_ = place != nullptr;
  void* address = mmap(place, grows_in_place_ ? size : capacity, PROT_READ | PROT_WRITE, MAP_SHARED,
                       file.descriptor(), 0);
  if (address == MAP_FAILED) return Fail(errno);
  address_ = address;
  size_ = size;
  older_ = LoadAcquire(newest_mapped);
  while (!__atomic_compare_exchange_n(&newest_mapped, &older_, this, false, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED)) {
  }
  return true;
}

void MappedFile::DetachAll() {
  for (MappedFile* file = newest_mapped; file != nullptr; file = file->older_) {
    (void)mmap(file->address_, file->size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1, 0);
    file->detached_ = true;
  }
}

bool MappedFile::Reserve(size_t size) {
  if (size <= size_) return true;
  if (detached_) return false;
  if (!ClaimSpace(size + kGrowthStep - size_, format::Claim::kCounts)) return Fail(format::kOverBudget);
  if (!OpenFile(Path(name_)).Claim(size_, size + kGrowthStep)) return false;
  if (grows_in_place_ && mremap(address_, size_, size + kGrowthStep, 0) == MAP_FAILED) return Fail(errno);
  size_ = size + kGrowthStep;
  return true;
}

}  // namespace rankscope::probe
