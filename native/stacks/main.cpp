// rankscope-stacks PID prints the stacks of a process as JSON, or else why it cannot. A relay runs it for the
// host. It is a program of its own so that the relay needs no libdw.

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "addon/symbols/stack_walk.h"

int main(int count, char** arguments) {
  if (count != 2) return EXIT_FAILURE;
  try {
    puts(rankscope::symbols::WalkStacks(std::stoi(arguments[1])).c_str());
    return EXIT_SUCCESS;
  } catch (const std::exception& failure) {
    puts(failure.what());
    return EXIT_FAILURE;
  }
}
