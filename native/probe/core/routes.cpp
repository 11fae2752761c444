#include "probe/core/routes.h"

#include <link.h>
#include <sys/uio.h>
#include <unwind.h>

#include <cerrno>

#include "probe/core/code.h"
#include "probe/core/pages.h"
#include "probe/core/process.h"

namespace rankscope::probe {
namespace {

// A route starts from a register, by its DWARF number, or from one of these.
constexpr int kFromFrame = -1;
constexpr int kFromModule = -2;
using arch::kCalleeSaved;
using arch::kStackPointer;
constexpr int kCalleeSavedCount = sizeof kCalleeSaved / sizeof(int);

constexpr size_t kWord = sizeof(uintptr_t);
constexpr int kUnwoundFrames = 256;
// Not counting the frames of installed libraries.
constexpr int kSearchedFrames = 16;
// Whose static data is searched, besides that of the innermost frame's.
constexpr int kFurtherModules = 3;
// Large arrays lie in the middle of a frame or segment, so only this much of each end is searched.
constexpr size_t kFrameEndBytes = 8 << 10;
constexpr size_t kSegmentEndBytes = 64 << 10;
constexpr size_t kObjectWords = 256;
constexpr uintptr_t kMemberReach = 256;
constexpr size_t kDeadEnds = 32;
constexpr int kDirectChecks = 32;

struct Range {
  uintptr_t start;
  uintptr_t end;
  bool Holds(uintptr_t address) const { return start <= address && address < end; }
};

struct Frame {
  uintptr_t code;
  Range memory;  // From the stack pointer to the canonical frame address.
  uintptr_t registers[kCalleeSavedCount];
  uintptr_t bias;
  bool is_installed;
};

// The innermost frame, then those that may be the user's.
struct Stack {
  uintptr_t first_code;
  uintptr_t buffer;
  int unwound;
  int count;
  bool holds_buffer;
  Frame last;  // The next frame gives the end of its memory.
  Frame frames[kSearchedFrames + 2];
};

// The variables of these mean nothing to the user, and most have no debug information.
bool IsInstalled(const char* path) {
  if (path == nullptr) return true;
  const char* slash = strrchr(path, '/');
  const char* name = slash == nullptr ? path : slash + 1;
  const bool is_in_system = strncmp(path, "/usr/lib", 8) == 0 || strncmp(path, "/lib", 4) == 0;
  return (is_in_system && strstr(name, ".so") != nullptr) || strstr(path, "-packages/") != nullptr ||
         strncmp(name, "python3", 7) == 0 || strncmp(name, "libpython", 9) == 0;
}

// True if no further frame is wanted.
bool KeepLastFrame(Stack& stack, uintptr_t end) {
  Frame& frame = stack.last;
  frame.memory.end = end;
  const bool holds_buffer = frame.memory.Holds(stack.buffer);
  stack.holds_buffer = stack.holds_buffer || holds_buffer;
  if (stack.count == 0 || (!frame.is_installed && (stack.count <= kSearchedFrames || holds_buffer)))
    stack.frames[stack.count++] = frame;
  // What lies in a frame was not passed in by its callers.
  return holds_buffer;
}

_Unwind_Reason_Code AddFrame(_Unwind_Context* context, void* data) {
  auto& stack = *static_cast<Stack*>(data);
  const uintptr_t code = _Unwind_GetIP(context);
  if (stack.unwound == 0 && code != stack.first_code) return _URC_NO_REASON;
  const uintptr_t bottom = _Unwind_GetCFA(context);
  if (stack.unwound > 0 && (KeepLastFrame(stack, bottom) || code == 0 || IsInLibc(code)))
    return _URC_END_OF_STACK;
  if (++stack.unwound > kUnwoundFrames) return _URC_END_OF_STACK;
  const Module module = ModuleAt(code);
  stack.last = {code, {bottom, bottom}, {}, module.bias, IsInstalled(module.path)};
  for (int index = 0; index < kCalleeSavedCount; ++index)
    stack.last.registers[index] = _Unwind_GetGR(context, kCalleeSaved[index]);
  return _URC_NO_REASON;
}

size_t ReadWords(uintptr_t address, uintptr_t* words, size_t count) {
  return ReadMemory(address, words, count * kWord) / kWord;
}

// Whether `start` looks like a live block of glibc's malloc that reaches past `address`.
bool IsAllocationHolding(uintptr_t start, uintptr_t address) {
  constexpr uintptr_t kPreviousInUse = 1;
  constexpr uintptr_t kMapped = 2;
  uintptr_t header = 0;
  if (ReadWords(start - kWord, &header, 1) == 0) return false;
  const uintptr_t size = header & ~uintptr_t{7};
  if (size % 16 != 0 || size >> 40 != 0 || address - start + kWord >= size) return false;
  if ((header & kMapped) != 0) return (start - 2 * kWord + size) % arch::PageSize() == 0;
  return ReadWords(start - kWord + size, &header, 1) == 1 && (header & kPreviousInUse) != 0 &&
         header >> 40 == 0;
}

struct Route {
  int from;
  int length;
  intptr_t steps[3];
  Route Then(uintptr_t step) const {
    Route longer = *this;
    longer.steps[longer.length++] = static_cast<intptr_t>(step);
    return longer;
  }
};

struct StaticData {
  uintptr_t bias;
  Range zeroed;
  Range initialised;
  // The loader fills these two, so what they point to is code and other static data.
  Range constants;
  Range jump_table;
};

bool IsAddress(uintptr_t word) { return word > 0xffff && word >> arch::kAddressBits == 0; }

class RouteFinder {
 public:
  RouteFinder(MetadataRecord& metadata, uintptr_t buffer, bool on_stack)
      : metadata_(metadata), buffer_(buffer), on_stack_(on_stack) {}

  // Adds the fields `code`, `bases` and `routes`.
  void AddFrame(const Frame& frame) {
    const uintptr_t base = frame.memory.end;
    const bool search = !frame.is_installed;
    direct_checks_left_ = kDirectChecks;
    KeepSomeBudget();
    AddCodeAddress(metadata_, "code", frame.code);
    metadata_.BeginList("bases");
    AddBase(kStackPointer, frame.memory.start - base);
    const Range with_top{frame.memory.start, base + 1};
    for (int index = 0; index < kCalleeSavedCount; ++index) {
      if (with_top.Holds(frame.registers[index])) AddBase(kCalleeSaved[index], frame.registers[index] - base);
    }
    metadata_.EndList().BeginList("routes");
    if (frame.memory.Holds(buffer_)) Write(Route{kFromFrame, 0, {}}.Then(buffer_ - base), false, 0);
    for (int index = 0; search && index < kCalleeSavedCount; ++index) {
      if (with_top.Holds(frame.registers[index])) continue;
      Consider({kCalleeSaved[index], 0, {}}, &frame.registers[index], 1, direct_checks_left_);
      Follow({kCalleeSaved[index], 0, {}}, frame.registers[index]);
    }
    if (search) SearchEnds(kFromFrame, base, frame.memory, kFrameEndBytes);
    metadata_.EndList();
  }

  void SearchStatics(const StaticData& data) {
    const auto& [bias, zeroed, initialised, constants, jump_table] = data;
    not_followed_[0] = constants;
    not_followed_[1] = jump_table;
    KeepSomeBudget();
    objects_left_ = 32;
    direct_checks_left_ = kDirectChecks;
    SearchEnds(kFromModule, bias, zeroed, kSegmentEndBytes);
    SearchEnds(kFromModule, bias, initialised, kSegmentEndBytes);
  }

 private:
  // So that the wrappers' copies of a pointer leave something for the frame that has the variable.
  void KeepSomeBudget() {
    objects_left_ = Max(objects_left_, 8);
    member_checks_left_ = Max(member_checks_left_, 4);
    exact_left_ = Max(exact_left_, 6);
    inexact_left_ = Max(inexact_left_, 4);
  }

  void AddBase(int number, uintptr_t offset) {
    metadata_.BeginList(nullptr)
        .Number(nullptr, number)
        .Number(nullptr, static_cast<intptr_t>(offset))
        .EndList();
  }

  void SearchEnds(int from, uintptr_t base, Range range, size_t end_bytes) {
    range.start = (range.start + kWord - 1) / kWord * kWord;
    const uintptr_t middle = Min(range.end, range.start + end_bytes);
    Search(from, base, {Max(middle, (range.end - end_bytes) / kWord * kWord), range.end});
    Search(from, base, {range.start, middle});
  }

  void Search(int from, uintptr_t base, Range part) {
    uintptr_t words[kObjectWords + 2];
    for (uintptr_t start = part.start; start < part.end; start += kObjectWords * kWord) {
      const size_t count = ReadWords(start, words, Min(kObjectWords + 2, (part.end - start) / kWord));
      for (size_t index = 0; index < Min(count, kObjectWords); ++index) {
        if (!IsAddress(words[index])) continue;
        const uintptr_t place = start + index * kWord;
        const Route route = Route{from, 0, {}}.Then(place - base);
        if (IsBelowBuffer(words[index])) Consider(route, words + index, count - index, direct_checks_left_);
        if (!not_followed_[0].Holds(place) && !not_followed_[1].Holds(place)) Follow(route, words[index]);
      }
    }
  }

  // The pointer may be a member of an object: `this->cells`, or a std::vector passed by reference.
  void Follow(const Route& route, uintptr_t object) {
    if (!IsAddress(object) || object % kWord != 0 || object == buffer_ || objects_left_ == 0) return;
    // The stale pointers of a large frame lead to the same few objects.
    uintptr_t& dead_end = dead_ends_[Mix(object) % kDeadEnds];
    if (dead_end == object) return;
    --objects_left_;
    const int routes_left = exact_left_ + inexact_left_;
    uintptr_t words[kObjectWords];
    const size_t count = ReadWords(object, words, kObjectWords);
    for (size_t index = 0; index < count; ++index) {
      if (IsBelowBuffer(words[index]))
        Consider(route.Then(index * kWord), words + index, count - index, member_checks_left_);
    }
    if (exact_left_ + inexact_left_ == routes_left) dead_end = object;
  }

  bool IsBelowBuffer(uintptr_t word) const { return (buffer_ - word) >> 40 == 0 && word > 0xffff; }

  // `words[0]` may point to the buffer, or to the start of what holds it.
  void Consider(const Route& route, const uintptr_t* words, size_t available, int& checks_left) {
    const uintptr_t start = words[0];
    const uintptr_t distance = buffer_ - start;
    int& left = distance == 0 ? exact_left_ : inexact_left_;
    if (!IsBelowBuffer(start) || left == 0) return;
    // A std::vector is its begin, its end and the end of its capacity.
    const bool is_range = available >= 3 && start <= words[1] && words[1] <= words[2] && buffer_ < words[2] &&
                          (words[2] - start) >> 40 == 0;
    const bool inside = distance > 0 && !on_stack_ && IsAllocation(start, checks_left);
    const bool near = distance == 0 || (distance < kMemberReach && !on_stack_);
    if (!near && !inside && !is_range) return;
    --left;
    Write(route.Then(distance), inside, is_range ? words[2] - start : 0);
  }

  bool IsAllocation(uintptr_t start, int& checks_left) {
    if (start == allocation_) return true;
    if (start % 16 != 0 || start < allocation_ || checks_left == 0) return false;
    --checks_left;
    if (!IsAllocationHolding(start, buffer_)) return false;
    allocation_ = start;
    return true;
  }

  void Write(const Route& route, bool inside, uintptr_t capacity) {
    metadata_.BeginObject(nullptr).Number("from", route.from).BeginList("steps");
    for (int index = 0; index < route.length; ++index) metadata_.Number(nullptr, route.steps[index]);
    metadata_.EndList();
    if (inside) metadata_.Flag("inside", true);
    if (capacity > 0) metadata_.Number("capacity", static_cast<int64_t>(capacity));
    metadata_.EndObject();
  }

  MetadataRecord& metadata_;
  uintptr_t buffer_;
  bool on_stack_;
  uintptr_t allocation_ = 0;
  Range not_followed_[2] = {};
  uintptr_t dead_ends_[kDeadEnds] = {};
  // These limit the number of system calls and the size of the record.
  int objects_left_ = 64;
  int direct_checks_left_ = 0;
  int member_checks_left_ = 64;
  int exact_left_ = 32;
  int inexact_left_ = 24;
};

// The slots through which the module calls other modules: three of the loader's, then one for each function.
Range JumpTableOf(const ElfW(Dyn) * entry, uintptr_t bias) {
  uintptr_t start = 0;
  size_t slots = 3;
  for (; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_PLTGOT) start = entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0);
    if (entry->d_tag == DT_PLTRELSZ) slots += entry->d_un.d_val / sizeof(ElfW(Rela));
  }
  return {start, start + slots * kWord};
}

int FindStaticData(dl_phdr_info* info, size_t /*size*/, void* data) {
  auto& found = *static_cast<StaticData*>(data);
  if (info->dlpi_addr != found.bias) return 0;
  for (int index = 0; index < info->dlpi_phnum; ++index) {
    const auto& segment = info->dlpi_phdr[index];
    const uintptr_t start = found.bias + segment.p_vaddr;
    if (segment.p_type == PT_GNU_RELRO) found.constants = {start, start + segment.p_memsz};
    if (segment.p_type == PT_DYNAMIC)
      found.jump_table = JumpTableOf(reinterpret_cast<const ElfW(Dyn)*>(start), found.bias);
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    found.initialised = {start, start + segment.p_filesz};
    found.zeroed = {start + segment.p_filesz, start + segment.p_memsz};
  }
  return 1;
}

void AddStaticRoutes(MetadataRecord& metadata, RouteFinder& finder, const Frame* frame) {
  metadata.BeginList("staticRoutes");
  StaticData data{frame == nullptr ? 0 : frame->bias, {}, {}, {}, {}};
  if (frame != nullptr && !frame->is_installed && dl_iterate_phdr(FindStaticData, &data) != 0)
    finder.SearchStatics(data);
  metadata.EndList();
}

bool IsFirstOfModule(const Stack& stack, int index) {
  for (int inner = 0; inner < index; ++inner) {
    if (stack.frames[inner].bias == stack.frames[index].bias) return false;
  }
  return true;
}

}  // namespace

size_t ReadMemory(uintptr_t address, void* bytes, size_t size) {
  static bool refused = false;
  if (LoadAcquire(refused) || MayMigrate(address)) return 0;
  for (size_t offset = kPageSize - address % kPageSize; offset < size; offset += kPageSize) {
    if (MayMigrate(address + offset)) size = offset;
  }
  const iovec local{bytes, size};
  const iovec remote{reinterpret_cast<void*>(address), size};
  const ssize_t read = process_vm_readv(process.state->header.pid, &local, 1, &remote, 1, 0);
  if (read < 0 && (errno == EPERM || errno == ENOSYS)) StoreRelease(refused, true);
  return read < 0 ? 0 : read;
}

void AddRoutesTo(MetadataRecord& metadata, uintptr_t buffer, uintptr_t return_address) {
  const int saved_errno = errno;
  Stack stack{return_address, buffer, 0, 0, false, {}, {}};
  _Unwind_Backtrace(AddFrame, &stack);
  // A library's local variable is none of the user's.
  if (stack.holds_buffer && stack.last.is_installed) stack.count = 1;
  RouteFinder finder(metadata, buffer, stack.holds_buffer);

  metadata.BeginList("frames");
  int modules = 0;
  for (int index = 0; index < stack.count; ++index) {
    metadata.BeginObject(nullptr);
    finder.AddFrame(stack.frames[index]);
    if (index > 0 && !stack.holds_buffer && IsFirstOfModule(stack, index) && ++modules <= kFurtherModules)
      AddStaticRoutes(metadata, finder, &stack.frames[index]);
    metadata.EndObject();
  }
  metadata.EndList();

  if (ModuleAt(buffer).path != nullptr) AddCodeAddress(metadata, "static", buffer);
  AddStaticRoutes(metadata, finder, stack.count > 0 ? &stack.frames[0] : nullptr);
  errno = saved_errno;
}

}  // namespace rankscope::probe
