#include "probe/core/python_paths.h"

#include "probe/core/frame_records.h"
#include "probe/core/python.h"
#include "probe/core/python_exceptions.h"

namespace rankscope::probe {
namespace {

// A script that compiles code in a loop has new keys without end.
constexpr size_t kMaxCachedPaths = 1 << 15;

uint64_t KeyOf(const CallPath* native) { return HashPythonStack(reinterpret_cast<uintptr_t>(native)) | 1; }

}  // namespace

struct PythonPaths::Frames {
  struct Merged {
    uintptr_t address;
    const python::Frame* python;  // Null for a native frame.
  };

  python::Stack stack;
  python::Source source;
  int depth;
  Merged merged[StackWalk::kMaxFrames + python::kMaxFrames];
};

const CallPath* PythonPaths::Find(const CallPath* native) const {
  const CallPath* const* path = paths_.Find(KeyOf(native));
  return path == nullptr ? nullptr : *path;
}

void PythonPaths::Cache(const CallPath* native, Site* site) {
  CallPath** path = paths_of_sites_.Insert(reinterpret_cast<uintptr_t>(site) | 1);
  if (path == nullptr || (*path == nullptr && (*path = Allocate<CallPath>()) == nullptr)) return;
  (*path)->site = site;
  if (paths_.size() == kMaxCachedPaths) paths_.Clear();
  if (const CallPath** entry = paths_.Insert(KeyOf(native))) *entry = *path;
}

bool PythonPaths::Read() {
  if (!FindPython() || (frames_ == nullptr && (frames_ = Allocate<Frames>()) == nullptr)) return false;
  if (!ReadPythonStack(frames_->stack)) {
    TellOfUnknownPython();
    return false;
  }
  if (frames_->stack.depth > 0) WatchForExceptions();
  return true;
}

void PythonPaths::Merge(const StackWalk& walk, int innermost) {
  Frames& frames = *frames_;
  const auto address_of = [&](int index) { return walk.frames[innermost + index].address; };
  frames.depth = 0;
  python::MergeFrames(
      Python(), frames.stack, walk.depth - innermost, address_of,
      [&](int index) {
        if (index == 0 || !Python().own_code.Holds(address_of(index) - 1))
          frames.merged[frames.depth++] = {address_of(index), nullptr};
      },
      [&](const python::Frame& frame) {
        frames.merged[frames.depth++] = {0, &frame};
      });
}

bool PythonPaths::is_cut() const { return frames_->stack.depth == python::kMaxFrames; }

uint64_t PythonPaths::FromOutermost(Part part, bool declares) const {
  int outermost = 0;
  while (outermost + 1 < frames_->depth && (part == kWhole || frames_->merged[outermost].python == nullptr))
    ++outermost;
  uint64_t id = 0;
  for (int index = outermost; index >= 0; --index) {
    const Frames::Merged& frame = frames_->merged[index];
    if (frame.python == nullptr) {
      id = declares ? DeclareFrame(frame.address, id) : IdOfFrame(frame.address, id);
    } else {
      ReadPythonSource(*frame.python, frames_->source);
      id = declares ? DeclareFrame(frames_->source, id) : IdOfFrame(frames_->source, id);
    }
  }
  return id;
}

uint64_t PythonPaths::Id(Part part) const { return FromOutermost(part, false); }

void PythonPaths::Declare(Part part) const { FromOutermost(part, true); }

}  // namespace rankscope::probe
