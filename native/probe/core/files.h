#pragma once

#include "probe/core/basics.h"

namespace rankscope::probe {

// Files in this process's folder of the recording. None stays open, because a program may close or reuse any
// descriptor. A failure stops recording.

bool CreateProcessFolder(const char* recording);
RANKSCOPE_EXPORT bool WriteToFile(const char* prefix, uint64_t number, uint64_t offset, const void* bytes,
                                  size_t size);
// Whether the file has these bytes there. A failure only makes it false.
bool FileHolds(const char* prefix, uint64_t number, uint64_t offset, const void* bytes, size_t size);
RANKSCOPE_EXPORT void RemoveFile(const char* prefix, uint64_t number);

// Stores a datatype's blocks once for all processes of the recording. False if there is no room. One thread
// at a time may call it.
RANKSCOPE_EXPORT bool ShareDatatype(const char* root, const char* name, const char* text, size_t size);

// Closes every descriptor. For a forked child.
RANKSCOPE_EXPORT void CloseAllFiles();

// A file at a fixed address that grows up to a capacity. Disk space is claimed before it is touched, since a
// store into a hole on a full disk would kill the process.
class RANKSCOPE_EXPORT MappedFile {
 public:
  // A locked file stays locked for as long as the process has it mapped.
  bool Create(const char* name, size_t size, size_t capacity, bool locked = false);
  bool Reserve(size_t size);
  void* address() const { return address_; }

  // In a forked child, puts private memory in the place of every file. The child then holds no lock of its
  // parent's, and a call that was under way at the fork writes to none of its files.
  static void DetachAll();

 private:
  MappedFile* older_ = nullptr;
  bool detached_ = false;
  char name_[24] = {};
  void* address_ = nullptr;
  size_t size_ = 0;
  bool grows_in_place_ = false;
};

}  // namespace rankscope::probe
