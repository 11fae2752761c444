#include "probe/mpi/buffer_origin.h"

namespace rankscope::probe::mpi {

void NoteBufferOrigins(CallScope& /*scope*/, const Operation& /*operation*/) {}

}  // namespace rankscope::probe::mpi
