#include "probe/mpi/window_contents.h"

#include "probe/mpi/buffer_origin.h"

namespace rankscope::probe::mpi {

void WindowContents::Capture(CallScope& scope, format::Direction direction) const {
  if (!scope.kept() || size == 0) return;
  static const MPI_Datatype kByte = MPI_BYTE;
  const bool typed = element != nullptr && size % element->size == 0;
  Operation operation;
  Transfer& memory = direction == format::Direction::kSend ? operation.send : operation.receive;
  memory.Set(reinterpret_cast<const void*>(base), static_cast<int64_t>(typed ? size / element->size : size),
             typed ? element->handle : kByte);
  memory.Measure(false);
  memory.PrepareCapture();
  KeepSiteCounts(scope.thread(), scope.call());
  // The type is only a guess, which must not be held against the program's variable.
  if (!typed) NoteBufferOrigins(scope, operation);
  format::Call call = scope.call();
  call.peer = format::kNoPeer;
  if (call.sequence == 0) call.sequence = posts;
  memory.Capture(scope.thread(), call, direction, size, scope.capture_limit());
  operation.Release();
}

}  // namespace rankscope::probe::mpi
