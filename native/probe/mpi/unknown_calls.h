#pragma once

namespace rankscope::probe::mpi {

// Tells the host that the process may send or receive anything from now on without the probe seeing it.
void NoteUnseenWork();

// The same, for a function of the library that the table lacks. False, with nothing noted, if the call is the
// library's own.
bool NoteUnknownCall(const char* name);

}  // namespace rankscope::probe::mpi
