#pragma once

namespace rankscope::launch {

// Wraps the current handler of `signal` to record who sends it. A key such as Ctrl-C reaches the job
// directly, and the job decides what it means.
void WatchSender(int signal);

// True if no process has sent the signal since the last call, so that it came from the terminal.
bool CameFromKeyboard(int signal);

}  // namespace rankscope::launch
