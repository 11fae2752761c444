#pragma once

namespace rankscope::launch {

// Stands in front of the present handler of `signal`, to see who sends it. A key such as Ctrl-C reaches the
// job by itself, and what it means is the job's to decide.
void WatchSender(int signal);

// Whether no process has sent the signal since the last time that this was asked.
bool CameFromKeyboard(int signal);

}  // namespace rankscope::launch
