#include "probe/mpi/mpi4py_buffers.h"

#include <unwind.h>

#include <algorithm>
#include <iterator>

#include "probe/core/code.h"

// A method of mpi4py 3 or 4 keeps a `_p_msg_*` object in a register or in its frame while it calls MPI. That
// holds a `_p_message` for each buffer, which holds a `memory` or `buffer` object, which holds the Py_buffer.

namespace rankscope::probe::mpi {
namespace {

using arch::kCalleeSaved;

// The probe's own, and those of another PMPI tool.
constexpr int kFramesBeforeMpi4py = 12;
// The method's, and those of a wrapper that stands in for a function that the library lacks.
constexpr int kSearchedFrames = 2;
constexpr size_t kFrameWords = 96;
constexpr size_t kObjectWords = 24;
constexpr size_t kMaxRoots = sizeof kCalleeSaved / sizeof(int) + kFrameWords;
// A freed object starts with 0 or with a pointer.
constexpr uint64_t kMaxReferences = 1 << 16;

enum Level : uint8_t { kOther, kCall, kMessage, kBuffer };

struct Type {
  uintptr_t address;
  Level level;
  size_t basic_size;
};

// mpi4py's types last as long as the process, so no other type ever has the address of one.
Type known_types[256];

const Type& TypeAt(uintptr_t address) {
  Type& type = known_types[Mix(address) % std::size(known_types)];
  if (type.address == address) return type;
  type = {address, kOther, 0};
  if (!IsTypeNamed(address, "mpi4py.MPI.")) return type;
  if (IsTypeNamed(address, "mpi4py.MPI._p_msg_")) type.level = kCall;
  if (IsTypeNamed(address, "mpi4py.MPI._p_message")) type.level = kMessage;
  if (IsTypeNamed(address, "mpi4py.MPI.buffer") || IsTypeNamed(address, "mpi4py.MPI.memory"))
    type.level = kBuffer;
  type.basic_size = BasicSizeOf(address);
  return type;
}

bool MayBeObject(uintptr_t word) {
  return word > 0xffff && word >> arch::kAddressBits == 0 && word % 16 == 0;
}

struct Object {
  ObjectHead head;
  uintptr_t words[kObjectWords];
};

// Returns how many words follow the head of a live object of this level; 0 if there is none at `address`.
size_t ReadObject(uintptr_t address, Level level, Object& object) {
  const size_t size = MayBeObject(address) ? ReadMemory(address, &object, sizeof object) : 0;
  if (size <= sizeof object.head || object.head.references == 0 || object.head.references > kMaxReferences)
    return 0;
  const Type& type = TypeAt(object.head.type);
  if (type.level != level || type.basic_size < sizeof object.head) return 0;
  return (Min(size, type.basic_size) - sizeof object.head) / sizeof(uintptr_t);
}

void AddViewsOfCall(uintptr_t address, BufferViews& views) {
  Object call;
  Object part;
  const size_t words = ReadObject(address, kCall, call);
  for (size_t index = 0; index < words; ++index) {
    if (ReadObject(call.words[index], kMessage, part) == 0) continue;
    if (ReadObject(part.words[0], kBuffer, part) * sizeof(uintptr_t) < sizeof(BufferView)) continue;
    if (views.count < BufferViews::kCapacity)
      memcpy(&views.items[views.count], part.words, sizeof(BufferView));
    ++views.count;
  }
}

struct Search {
  uintptr_t return_address;
  int frames;
};

_Unwind_Reason_Code FindMpi4pyFrame(_Unwind_Context* context, void* data) {
  auto& search = *static_cast<Search*>(data);
  const uintptr_t code = _Unwind_GetIP(context);
  const char* path = ModuleAt(code).path;
  if (path != nullptr && strstr(path, "mpi4py/MPI.") != nullptr) search.return_address = code;
  return search.return_address != 0 || ++search.frames == kFramesBeforeMpi4py ? _URC_END_OF_STACK
                                                                              : _URC_NO_REASON;
}

struct Roots {
  uintptr_t return_address;
  int frames_passed;
  int frames_found;
  uintptr_t stack_start;
  uintptr_t stack_end;
  size_t count;
  uintptr_t words[kMaxRoots];
};

_Unwind_Reason_Code AddRoots(_Unwind_Context* context, void* data) {
  auto& roots = *static_cast<Roots*>(data);
  if (roots.frames_found == 0) {
    if (_Unwind_GetIP(context) != roots.return_address)
      return ++roots.frames_passed == kFramesBeforeMpi4py ? _URC_END_OF_STACK : _URC_NO_REASON;
    for (const int number : kCalleeSaved) roots.words[roots.count++] = _Unwind_GetGR(context, number);
    roots.stack_start = _Unwind_GetCFA(context);
  }
  roots.stack_end = _Unwind_GetCFA(context);
  return roots.frames_found++ == kSearchedFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

uintptr_t FindMpi4pyReturnAddress() {
  Search search{};
  _Unwind_Backtrace(FindMpi4pyFrame, &search);
  return search.return_address;
}

void FindBufferViews(uintptr_t return_address, BufferViews& views) {
  Roots roots{};
  roots.return_address = return_address;
  _Unwind_Backtrace(AddRoots, &roots);
  const size_t frame_bytes = Min(roots.stack_end - roots.stack_start, kFrameWords * sizeof(uintptr_t));
  roots.count += ReadMemory(roots.stack_start, roots.words + roots.count, frame_bytes) / sizeof(uintptr_t);
  views.count = 0;
  for (const uintptr_t* root = roots.words; root != roots.words + roots.count; ++root) {
    const bool is_in_frames = roots.stack_start <= *root && *root < roots.stack_end;
    if (!is_in_frames && std::find<const uintptr_t*>(roots.words, root, *root) == root)
      AddViewsOfCall(*root, views);
  }
  if (views.count > BufferViews::kCapacity) views.count = 0;
}

}  // namespace rankscope::probe::mpi
