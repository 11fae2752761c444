#include "probe/mpi/python_objects.h"

namespace rankscope::probe::mpi {
namespace {

constexpr size_t kWord = sizeof(uintptr_t);
constexpr uintptr_t kTypeName = 24;
constexpr uintptr_t kTypeBasicSize = 32;
constexpr uintptr_t kTypeBase = 256;
constexpr int kMaxBases = 8;

struct SizedHead {
  ObjectHead head;
  int64_t size;
};

// The name is compared with its terminator.
bool HasType(const ObjectHead& head, const char* name, size_t size) {
  uintptr_t address = 0;
  char text[8];
  return Read(head.type + kTypeName, address) && ReadMemory(address, text, size) == size &&
         memcmp(text, name, size) == 0;
}

}  // namespace

bool IsTypeNamed(uintptr_t type, const char* prefix) {
  uintptr_t address = 0;
  char name[32];
  const size_t length = Min(strlen(prefix), sizeof name);
  return Read(type + kTypeName, address) && ReadMemory(address, name, length) == length &&
         memcmp(name, prefix, length) == 0;
}

bool DerivesFrom(uintptr_t type, const char* prefix) {
  for (int depth = 0; depth < kMaxBases && type != 0; ++depth) {
    if (IsTypeNamed(type, prefix)) return true;
    if (!Read(type + kTypeBase, type)) return false;
  }
  return false;
}

size_t BasicSizeOf(uintptr_t type) {
  size_t size = 0;
  return Read(type + kTypeBasicSize, size) ? size : 0;
}

int ReadTuple(uintptr_t tuple, uintptr_t* items, int capacity) {
  SizedHead sized{};
  if (!Read(tuple, sized) || !HasType(sized.head, "tuple", sizeof "tuple")) return -1;
  if (sized.size < 0 || sized.size > capacity) return -1;
  const size_t bytes = sized.size * kWord;
  return ReadMemory(tuple + BasicSizeOf(sized.head.type), items, bytes) == bytes
             ? static_cast<int>(sized.size)
             : -1;
}

int64_t ReadSmallInt(uintptr_t object) {
  SizedHead sized{};
  uint32_t digit = 0;
  if (!Read(object, sized) || !HasType(sized.head, "int", sizeof "int")) return -1;
  // The number of digits, or from 3.12 on 8 times that plus flags, of which 2 means negative.
  const bool is_small = sized.size >= 0 && sized.size < 16 && (sized.size & 2) == 0;
  return is_small && Read(object + sizeof sized, digit) ? int64_t{digit} : -1;
}

// Versions differ in a dict's table, but in all of them the entries come in order after a short header and
// the indices, and a value follows its key.
bool ReadDictValues(uintptr_t dict, const uintptr_t* keys, uintptr_t* values, int count) {
  struct {
    SizedHead sized;
    uint64_t version;
    uintptr_t table;
  } object{};
  if (!Read(dict, object) || !HasType(object.sized.head, "dict", sizeof "dict")) return false;
  const size_t capacity = 16 + 10 * static_cast<size_t>(count);
  auto* words = Allocate<uintptr_t>(capacity);
  const size_t length = words == nullptr ? 0 : ReadMemory(object.table, words, capacity * kWord) / kWord;
  int found = 0;
  for (; found < count; ++found) {
    size_t index = 1;
    while (index < length && words[index - 1] != keys[found]) ++index;
    if (index >= length) break;
    values[found] = words[index];
  }
  free(words);
  return found == count;
}

}  // namespace rankscope::probe::mpi
