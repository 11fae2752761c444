#include "probe/mpi/numpy_dtype.h"

#include <cstdio>

#include "probe/core/python.h"
#include "probe/mpi/python_objects.h"
#include "python/text.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxFields = 128;  // Over all levels.
constexpr int kMaxDepth = 4;
constexpr int kMaxNameBytes = 128;
constexpr int kMaxSubarrayAxes = 8;

// The start of PyArray_Descr.
struct Descriptor {
  ObjectHead head;
  uintptr_t scalar_type;
  char kind;
  char type;
  char byte_order;
  char flags;
  int32_t type_number;
  // NumPy 1 has the size and the alignment, which is never 0. NumPy 2 has flags that leave the second word 0.
  uint32_t size_1;
  uint32_t alignment_1;
  int64_t size_2;
};

struct Structure {
  uintptr_t subarray;
  uintptr_t fields;
  uintptr_t names;
};

constexpr uintptr_t kStructure1 = 40;
constexpr uintptr_t kStructure2 = 88;

class DtypeWriter {
 public:
  explicit DtypeWriter(MetadataRecord& metadata) : metadata_(metadata) {}

  bool Add(const char* key, uintptr_t dtype, int depth) {
    Descriptor descriptor{};
    if (depth > kMaxDepth || !Read(dtype, descriptor)) return false;
    if (descriptor.kind == '\0' || strchr("biufcSUV", descriptor.kind) == nullptr) return false;
    const bool is_numpy_1 = descriptor.alignment_1 != 0;
    const int64_t size = is_numpy_1 ? descriptor.size_1 : descriptor.size_2;
    Structure structure{};
    if (descriptor.kind == 'V' && !Read(dtype + (is_numpy_1 ? kStructure1 : kStructure2), structure))
      return false;
    metadata_.BeginObject(key);
    if (structure.subarray != 0) {
      if (!AddSubarray(structure.subarray, depth)) return false;
    } else if (structure.names != 0) {
      if (!AddFields(structure, depth)) return false;
      metadata_.Number("size", size);
    } else {
      char code[32];
      (void)snprintf(code, sizeof code, "%c%c%ld", descriptor.byte_order == '>' ? '>' : '<', descriptor.kind,
                     descriptor.kind == 'U' ? size / 4 : size);
      metadata_.Text("code", code);
    }
    metadata_.EndObject();
    return true;
  }

 private:
  bool AddSubarray(uintptr_t address, int depth) {
    struct {
      uintptr_t base;
      uintptr_t shape;
    } subarray{};
    uintptr_t lengths[kMaxSubarrayAxes];
    const int axes = Read(address, subarray) ? ReadTuple(subarray.shape, lengths, kMaxSubarrayAxes) : -1;
    metadata_.BeginList("shape");
    for (int axis = 0; axis < axes; ++axis) {
      const int64_t length = ReadSmallInt(lengths[axis]);
      if (length < 0) return false;
      metadata_.Number(nullptr, length);
    }
    metadata_.EndList();
    return axes >= 0 && Add("base", subarray.base, depth + 1);
  }

  bool AddFields(const Structure& structure, int depth) {
    uintptr_t names[kMaxFields];
    uintptr_t fields[kMaxFields];
    const int count = ReadTuple(structure.names, names, fields_left_);
    KernelMemory memory;
    const python::Layout* layout = Python().layout;
    if (count < 0 || layout == nullptr || !ReadDictValues(structure.fields, names, fields, count))
      return false;
    fields_left_ -= count;
    metadata_.BeginList("fields");
    for (int index = 0; index < count; ++index) {
      uintptr_t field[3];  // Its dtype, its offset and perhaps a title.
      char name[kMaxNameBytes];
      if (!python::ReadText(memory, *layout, names[index], name)) return false;
      const int64_t offset = ReadTuple(fields[index], field, 3) >= 2 ? ReadSmallInt(field[1]) : -1;
      if (name[0] == '\0' || offset < 0) return false;
      metadata_.BeginObject(nullptr).Text("name", name).Number("offset", offset);
      if (!Add("dtype", field[0], depth + 1)) return false;
      metadata_.EndObject();
    }
    metadata_.EndList();
    return true;
  }

  MetadataRecord& metadata_;
  int fields_left_ = kMaxFields;
};

}  // namespace

bool AddDtype(MetadataRecord& metadata, const char* key, uintptr_t dtype) {
  return DtypeWriter(metadata).Add(key, dtype, 0);
}

}  // namespace rankscope::probe::mpi
