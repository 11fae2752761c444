#include "probe/mpi/file_checks.h"

#include <cerrno>
#include <climits>
#include <cstdio>
#include <initializer_list>
#include <utility>

#include "probe/core/routes.h"
#include "probe/mpi/lifetimes.h"
#include "probe/mpi/shared_arguments.h"

namespace rankscope::probe::mpi {
namespace {

constexpr const char* kFile = "file";

struct OpenedFile {
  uint32_t site;
  int mode;
  int64_t etype_size;  // 0 if it is not known.
  uint32_t view_site;
  uint32_t split_site;  // Of the split collective that has begun.
};

Mutex mutex;
Map<OpenedFile> files;

// All zero for a file that the probe did not see opened.
OpenedFile StateOf(MPI_File handle) {
  const Lock lock(mutex);
  const OpenedFile* file = files.Find(KeyOf(handle));
  return file == nullptr ? OpenedFile{} : *file;
}

bool IsNullFile(MPI_File handle) {
  static uint64_t null_key;
  if (LoadAcquire(null_key) == 0) StoreRelease(null_key, KeyOf(MPI_FILE_NULL));
  return handle == nullptr || KeyOf(handle) == null_key;
}

const Communicator* CommunicatorOf(const Words& words) {
  return communicators.Find(KeyOf(words.Get<MPI_File>(0)));
}

std::optional<Misuse> CheckMode(int mode) {
  const auto has = [mode](int flag) { return (mode & flag) != 0; };
  if (__builtin_popcount(mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR)) != 1)
    return Misuse{"access-mode"};
  if (has(MPI_MODE_RDONLY) && has(MPI_MODE_CREATE))
    return Misuse{"mode-conflict", "MPI_MODE_RDONLY and MPI_MODE_CREATE"};
  if (has(MPI_MODE_RDONLY) && has(MPI_MODE_EXCL))
    return Misuse{"mode-conflict", "MPI_MODE_RDONLY and MPI_MODE_EXCL"};
  if (has(MPI_MODE_RDWR) && has(MPI_MODE_SEQUENTIAL))
    return Misuse{"mode-conflict", "MPI_MODE_RDWR and MPI_MODE_SEQUENTIAL"};
  return {};
}

// The libraries number the flags alike, but a user knows them by name.
void AddMode(SharedArguments& shared, int mode) {
  constexpr struct {
    int flag;
    const char* name;
  } kFlags[] = {{MPI_MODE_RDONLY, "RDONLY"},
                {MPI_MODE_WRONLY, "WRONLY"},
                {MPI_MODE_RDWR, "RDWR"},
                {MPI_MODE_CREATE, "CREATE"},
                {MPI_MODE_EXCL, "EXCL"},
                {MPI_MODE_APPEND, "APPEND"},
                {MPI_MODE_SEQUENTIAL, "SEQUENTIAL"},
                {MPI_MODE_UNIQUE_OPEN, "UNIQUE_OPEN"},
                {MPI_MODE_DELETE_ON_CLOSE, "DELETE_ON_CLOSE"}};
  char text[256] = "";
  size_t length = 0;
  for (const auto& [flag, name] : kFlags) {
    if ((mode & flag) != 0)
      length +=
          snprintf(text + length, sizeof text - length, "%sMPI_MODE_%s", length == 0 ? "" : " | ", name);
  }
  shared.Text("access mode", text);
}

// False if it is not a string that fits.
template <size_t kSize>
bool ReadText(Word address, char (&text)[kSize]) {
  const int saved_errno = errno;
  const size_t length = ReadMemory(address, text, kSize);
  errno = saved_errno;
  return memchr(text, '\0', length) != nullptr;
}

// Ranks may reach one file by different folders and links, so only the last part of its real name is
// compared.
void AddFileName(SharedArguments& shared, Word address) {
  char given[PATH_MAX];
  char resolved[PATH_MAX];
  if (!shared || !ReadText(address, given)) return;
  // ROMIO takes the kind of file system as a prefix.
  const char* colon = strchr(given, ':');
  const char* name =
      colon != nullptr && strcspn(given, "/") > static_cast<size_t>(colon - given) ? colon + 1 : given;
  const int saved_errno = errno;
  if (realpath(name, resolved) != nullptr) name = resolved;
  errno = saved_errno;
  const char* slash = strrchr(name, '/');
  shared.Text("file name", slash == nullptr ? name : slash + 1);
}

std::optional<Misuse> CheckSeek(const Words& words) {
  const auto offset = words.Get<MPI_Offset>(1);
  const int whence = words.Get<int>(2);
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
    return Misuse{"whence", "", whence};
  if (whence == MPI_SEEK_SET && offset < 0) return Misuse{"negative", "offset", offset};
  return {};
}

}  // namespace

void NoteFileOpened(MPI_File handle, int mode, uint32_t site) {
  const Lock lock(mutex);
  OpenedFile* file = files.Insert(KeyOf(handle));
  if (file == nullptr) return;
  // It was closed by a way that the probe does not see.
  if (file->site != 0) CountUnfreed(file->site, kFile, -1);
  *file = {site, mode, 1, 0, 0};
  CountUnfreed(site, kFile, 1);
}

void NoteFileClosed(const CallScope& scope, MPI_File handle) {
  const OpenedFile file = StateOf(handle);
  if (scope && IsNullFile(handle)) Report(scope.site().id, {"null-file"});
  if (scope && file.split_site != 0) Report(scope.site().id, {"split-open", "", 0, 0, file.split_site});
  if (file.site == 0) return;
  CountUnfreed(file.site, kFile, -1);
  const Lock lock(mutex);
  files.Erase(KeyOf(handle));
}

void CheckFileAccess(uint32_t site, MPI_File handle, const MPI_Offset* offset, const Transfer& transfer,
                     bool writes) {
  if (IsNullFile(handle)) return Report(site, {"null-file"});
  if (offset != nullptr && *offset < 0) return Report(site, {"negative", "offset", *offset});
  if (IsSuspect(transfer) && !CheckTransfer(site, transfer, writes ? "write" : "read", false)) return;
  const OpenedFile file = StateOf(handle);
  const auto size = static_cast<int64_t>(transfer.size);
  if ((file.mode & (writes ? MPI_MODE_RDONLY : MPI_MODE_WRONLY)) != 0) {
    Report(site, {"file-mode", writes ? "MPI_MODE_RDONLY" : "MPI_MODE_WRONLY", 0, 0, file.site});
  } else if (offset != nullptr && (file.mode & MPI_MODE_SEQUENTIAL) != 0) {
    Report(site, {"file-mode", "MPI_MODE_SEQUENTIAL", 0, 0, file.site});
  } else if (file.etype_size > 1 && size % file.etype_size != 0) {
    Report(site, {"part-of-etype", "", size, file.etype_size, file.view_site});
  }
}

void NoteSplitBegun(MPI_File handle, uint32_t site) {
  uint32_t earlier = 0;
  {
    const Lock lock(mutex);
    if (OpenedFile* file = files.Find(KeyOf(handle))) earlier = std::exchange(file->split_site, site);
  }
  if (earlier != 0) Report(site, {"split-open", "", 0, 0, earlier});
}

int SetView(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const int result = UseFileCollectively(mpi, scope, words);
  if (!IsRecording()) return result;
  // After a failure the file may have either view.
  const Datatype* etype = result == MPI_SUCCESS ? FindDatatype(words.Get<MPI_Datatype>(2), false) : nullptr;
  const Lock lock(mutex);
  if (OpenedFile* file = files.Find(KeyOf(words.Get<MPI_File>(0)))) {
    file->etype_size = etype == nullptr ? 0 : etype->size;
    file->view_site = scope ? scope.site().id : 0;
  }
  return result;
}

namespace check {

Verdict Open(CallScope& scope, const Words& words) {
  const auto handle = words.Get<MPI_Comm>(0);
  const int mode = words.Get<int>(2);
  RequirePointer(scope, words.Get<const char*>(1), "file name");
  RequirePointer(scope, words.Get<const MPI_File*>(4), "new file");
  if (!CheckCommunicator(scope.site().id, handle)) return {};
  const Communicator* comm = communicators.Find(KeyOf(handle));
  if (comm != nullptr && comm->inter) return Misuse{"wrong-communicator", "an intracommunicator"};
  if (const auto misuse = CheckMode(mode)) return *misuse;
  SharedArguments shared(scope, comm);
  AddMode(shared, mode);
  AddFileName(shared, words.words[1]);
  return {};
}

Verdict File(CallScope& /*scope*/, const Words& words) {
  return IsNullFile(words.Get<MPI_File>(0)) ? Misuse{"null-file"} : Verdict{};
}

Verdict View(CallScope& scope, const Words& words) {
  const uint32_t site = scope.site().id;
  if (const Verdict verdict = File(scope, words); verdict.misuse) return verdict;
  const Datatype* etype = FindDatatype(words.Get<MPI_Datatype>(2), false);
  const Datatype* filetype = FindDatatype(words.Get<MPI_Datatype>(3), false);
  const auto displacement = words.Get<MPI_Offset>(1);
  if (displacement < 0 && displacement != MPI_DISPLACEMENT_CURRENT)
    return Misuse{"negative", "displacement", displacement};
  if (!CheckDatatype(site, words.Get<MPI_Datatype>(2)) || !CheckDatatype(site, words.Get<MPI_Datatype>(3)))
    return {};
  for (const Datatype* type : {etype, filetype}) {
    if (type != nullptr && type->uncommitted) return Misuse{"uncommitted", "", 0, 0, type->site};
  }
  if (etype != nullptr && filetype != nullptr && etype->size > 0 && filetype->size % etype->size != 0)
    return Misuse{"filetype", "", filetype->size, etype->size};
  SharedArguments shared(scope, CommunicatorOf(words));
  char representation[MPI_MAX_DATAREP_STRING + 1];
  if (!shared || !ReadText(words.words[4], representation)) return {};
  for (char* letter = representation; *letter != '\0'; ++letter) {
    if (*letter >= 'A' && *letter <= 'Z') *letter += 'a' - 'A';
  }
  shared.Text("data representation", representation);
  if (etype != nullptr && strcmp(representation, "native") == 0) shared.Number("etype extent", etype->extent);
  return {};
}

Verdict FileSize(CallScope& scope, const Words& words) {
  const auto size = words.Get<MPI_Offset>(1);
  if (size < 0) return Misuse{"negative", "size", size};
  const OpenedFile file = StateOf(words.Get<MPI_File>(0));
  if ((file.mode & MPI_MODE_RDONLY) != 0) return Misuse{"file-mode", "MPI_MODE_RDONLY", 0, 0, file.site};
  SharedArguments(scope, CommunicatorOf(words)).Number("size in bytes", size);
  return File(scope, words);
}

Verdict Atomicity(CallScope& scope, const Words& words) {
  SharedArguments(scope, CommunicatorOf(words)).Flag("atomicity flag", words.Get<int>(1));
  return File(scope, words);
}

Verdict Seek(CallScope& scope, const Words& words) {
  if (const auto misuse = CheckSeek(words)) return *misuse;
  return File(scope, words);
}

Verdict SharedSeek(CallScope& scope, const Words& words) {
  if (const auto misuse = CheckSeek(words)) return *misuse;
  SharedArguments shared(scope, CommunicatorOf(words));
  shared.Number("offset", words.Get<MPI_Offset>(1)).Number("whence", words.Get<int>(2));
  return File(scope, words);
}

Verdict SplitEnd(CallScope& scope, const Words& words) {
  const Lock lock(mutex);
  OpenedFile* file = files.Find(KeyOf(words.Get<MPI_File>(0)));
  if (file != nullptr && std::exchange(file->split_site, 0) == 0) return Misuse{"no-split"};
  return File(scope, words);
}

}  // namespace check

}  // namespace rankscope::probe::mpi
