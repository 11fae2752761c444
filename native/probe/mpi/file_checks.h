#pragma once

// The arguments of file calls, and what they are checked against: each open file's mode and view.

#include "probe/mpi/checked_wrappers.h"

namespace rankscope::probe::mpi {

void NoteFileOpened(MPI_File handle, int mode, uint32_t site);
void NoteFileClosed(const CallScope& scope, MPI_File handle);

// `offset` is null for a call that uses a file pointer. The transfer has been measured.
void CheckFileAccess(uint32_t site, MPI_File handle, const MPI_Offset* offset, const Transfer& transfer,
                     bool writes);

void NoteSplitBegun(MPI_File handle, uint32_t site);

int SetView(const Intercepted& mpi, CallScope& scope, const Words& words);
using SettingView = WithWords<SetView>;

namespace check {

Verdict Open(CallScope& scope, const Words& words);
Verdict File(CallScope& scope, const Words& words);
Verdict View(CallScope& scope, const Words& words);
Verdict FileSize(CallScope& scope, const Words& words);
Verdict Atomicity(CallScope& scope, const Words& words);
Verdict Seek(CallScope& scope, const Words& words);
Verdict SharedSeek(CallScope& scope, const Words& words);
Verdict SplitEnd(CallScope& scope, const Words& words);

}  // namespace check

}  // namespace rankscope::probe::mpi
