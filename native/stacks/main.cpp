// The stack reader as a program, for other nodes and for jobs that RankScope did not start. It is apart from
// the relay so that the relay needs no libdw. Each answer is a line of JSON.
//
//   rankscope-stacks list VARIABLE...
//     This machine's processes, each with these variables of its environment.
//   rankscope-stacks read SAMPLES PAUSE LIMIT PID...
//     The stacks of these processes, once for each sample. Times are in milliseconds.

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <thread>

#include "addon/symbols/stack_walk.h"
#include "stacks/process_list.h"

namespace {

using std::chrono::milliseconds;

// False if nobody reads any more.
bool Answer(const std::string& line) { return puts(line.c_str()) >= 0 && fflush(stdout) == 0; }

bool Read(const std::vector<std::string>& words) {
  const int samples = std::stoi(words.at(0));
  const milliseconds pause(std::stoi(words.at(1)));
  const milliseconds limit(std::stoi(words.at(2)));
  std::vector<pid_t> pids;
  for (size_t index = 3; index < words.size(); ++index) pids.push_back(std::stoi(words[index]));
  for (int sample = 0; sample < samples; ++sample) {
    if (sample > 0) std::this_thread::sleep_for(pause);
    if (!Answer(rankscope::symbols::WalkStacks(pids, limit))) return false;
  }
  return true;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 2) return EXIT_FAILURE;
  try {
    const std::string verb = arguments[1];
    const std::vector<std::string> words(arguments + 2, arguments + count);
    const bool done =
        verb == "list" ? Answer(rankscope::symbols::ListProcesses(words)) : verb == "read" && Read(words);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& failure) {
    puts(failure.what());
    return EXIT_FAILURE;
  }
}
