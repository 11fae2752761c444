#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace rankscope::reader {

// Part of a recording contradicts the format. The rest may still be read.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A regular file, read with pread: a mapping would kill the host if the file were cut short.
class File {
 public:
  explicit File(std::string path, bool writable = false);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  bool exists() const { return descriptor_ >= 0; }
  uint64_t Size() const;
  // Whether a live process holds its lock.
  bool IsLocked() const;

  // These throw Damage unless all `size` bytes are transferred.
  void Read(uint64_t offset, void* destination, size_t size) const;
  void Write(uint64_t offset, const void* bytes, size_t size) const;

  template <class T>
  T Read(uint64_t offset) const {
    T value;
    Read(offset, &value, sizeof value);
    return value;
  }

  template <class T>
  std::vector<T> ReadArray(uint64_t offset, size_t count) const {
    std::vector<T> values(count);
    Read(offset, values.data(), count * sizeof(T));
    return values;
  }

  [[noreturn]] void Reject(const std::string& fault) const;

 private:
  std::string path_;
  int descriptor_;
  int open_error_;
};

}  // namespace rankscope::reader
