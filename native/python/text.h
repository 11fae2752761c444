#pragma once

#include <sys/stat.h>

#include <climits>
#include <initializer_list>

#include "python/interpreter.h"

namespace rankscope::python {

// Reads a run of bytes in order, a block at a time.
template <class Memory>
class ByteStream {
 public:
  ByteStream(Memory& memory, uintptr_t start, size_t size) : memory_(memory), next_(start), left_(size) {}

  bool HasMore() {
    if (used_ < filled_) return true;
    const size_t size = left_ < sizeof block_ ? left_ : sizeof block_;
    if (size == 0 || !memory_.Read(next_, block_, size)) return false;
    next_ += size;
    left_ -= size;
    filled_ = size;
    used_ = 0;
    return true;
  }

  // Both give 0 at the end.
  uint8_t Peek() { return HasMore() ? block_[used_] : 0; }
  uint8_t Take() { return HasMore() ? block_[used_++] : 0; }

 private:
  Memory& memory_;
  uintptr_t next_;
  size_t left_;
  size_t used_ = 0;
  size_t filled_ = 0;
  uint8_t block_[256];
};

// Returns the end of what it wrote, which is at most 4 bytes.
inline char* EncodeUtf8(uint32_t point, char* to) {
  // Python keeps a file name's undecodable bytes as these surrogates, as it does all but ASCII in some
  // locales.
  if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
    *to = static_cast<char>(point);
    return to + 1;
  }
  int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  *to++ = static_cast<char>(0xff80 >> following | point >> 6 * following);
  while (following-- > 0) *to++ = static_cast<char>(0x80 | (point >> 6 * following & 0x3f));
  return to;
}

// Copies a `str` as a C string in UTF-8, which is empty for any other object. False if it had to be cut.
template <class Memory, size_t kCapacity>
bool ReadText(Memory& memory, const Layout& layout, uintptr_t text, char (&to)[kCapacity]) {
  to[0] = '\0';
  if ((Load(memory, Load(memory, text + kObjectType) + kTypeFlags) & kTextSubclassFlag) == 0) return true;
  const auto state = Load<uint8_t>(memory, text + kTextState);
  const int width = state >> 2 & 7;
  const bool compact = (state & 0x20) != 0;
  const bool ascii = (state & 0x40) != 0;
  const uintptr_t data = compact ? text + (ascii ? layout.text.ascii : layout.text.compact)
                                 : Load(memory, text + layout.text.compact);
  if (width > 4) return true;
  ByteStream bytes(memory, data, Load(memory, text + kObjectSize) * width);
  char* end = to;
  while (bytes.HasMore() && end + 4 < to + kCapacity) {
    uint32_t point = 0;
    for (int index = 0; index < width; ++index) point |= uint32_t{bytes.Take()} << 8 * index;
    end = EncodeUtf8(point, end);
  }
  *end = '\0';
  return !bytes.HasMore();
}

// Puts the first of `folders` that has the file in front of a relative path. A name that is no file's, such
// as
// "<string>" or that of a Cython source, stays as it is.
inline void MakeAbsolute(char (&path)[PATH_MAX], std::initializer_list<const char*> folders) {
  if (path[0] == '/' || path[0] == '<' || path[0] == '\0') return;
  const size_t size = strlen(path) + 1;
  for (const char* folder : folders) {
    const size_t prefix = folder == nullptr || folder[0] != '/' ? PATH_MAX : strlen(folder) + 1;
    if (prefix + size > PATH_MAX) continue;
    memmove(path + prefix, path, size);
    memcpy(path, folder, prefix - 1);  // NOLINT(bugprone-not-null-terminated-result)
    path[prefix - 1] = '/';
    struct stat status {};
    if (stat(path, &status) == 0) return;
    memmove(path, path + prefix, size);
  }
}

}  // namespace rankscope::python
