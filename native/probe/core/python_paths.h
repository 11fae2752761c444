#pragma once

// Call paths through a Python script. All of a script's calls of one method have the same native stack, so
// the cached path of that stack stands for many, which a hash of the Python frames tells apart.

#include "probe/core/call_path.h"

namespace rankscope::probe {

// One for each thread.
class RANKSCOPE_EXPORT PythonPaths {
 public:
  // Of the merged frames, from the innermost outwards.
  enum Part : uint8_t { kWhole, kToInnermostLine };

  // The path of the current call, given that of its native stack. Null if it is not cached.
  const CallPath* Find(const CallPath* native) const;

  // Lets Find recognise the current call. Call it only after Read has succeeded.
  void Cache(const CallPath* native, Site* site);

  // Reads the thread's Python frames. False if there is no interpreter whose frames can be read.
  bool Read();

  // Puts them among the frames of a walk, from `innermost` outwards, in place of the interpreter's own. Those
  // differ from call to call, as the interpreter specialises its code.
  void Merge(const StackWalk& walk, int innermost);

  bool is_cut() const;

  // As IdOfPath and DeclarePath, for the merged frames.
  uint64_t Id(Part part) const;
  void Declare(Part part) const;

 private:
  struct Frames;

  uint64_t FromOutermost(Part part, bool declares) const;

  Frames* frames_;
  Map<const CallPath*> paths_;
  Map<CallPath*> paths_of_sites_;  // A fast path keeps such an address, so these are never freed.
};

}  // namespace rankscope::probe
