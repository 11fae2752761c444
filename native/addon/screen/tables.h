#pragma once

// A screen reads a launch's history and tells whether a check would find nothing there. It describes no
// fault: whatever it doubts, the check in TypeScript reads for itself. So it may doubt what is right, but
// never pass what the check would report.

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace rankscope::screen {

struct Doubt : std::exception {};

inline void Require(bool holds) {
  if (!holds) throw Doubt();
}

// From a process's own numbers to indexes into a list of `Tables`.
using Numbers = std::unordered_map<uint32_t, uint32_t>;

inline std::optional<uint32_t> Find(const Numbers& numbers, uint32_t number) {
  const auto found = numbers.find(number);
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

struct Process {
  uint32_t id;
  int32_t rank;
  Numbers sites;
  Numbers communicators;
  Numbers datatypes;
  Numbers operators;
};

enum class Shape : uint8_t { kNoReduction, kReduce, kAllreduce, kScan, kExscan, kScatter };

struct Site {
  uint32_t call;  // The same for a call's `_c` form.
  Shape shape;
  bool is_among_neighbours;
  bool is_buffered;
  bool waits_for_all;
};

struct Datatype {
  double size;
  uint32_t signature;  // Types with the same one match, whatever their counts.
};

// What the metadata of a launch says. extension/recording/screen-tables.ts makes it.
struct Tables {
  std::vector<Process> processes;
  std::vector<Site> sites;
  std::vector<Datatype> datatypes;
  // World ranks by local rank. Empty for an intercommunicator, and with members of another world.
  std::vector<std::vector<int32_t>> groups;
  std::vector<uint32_t> group_of_communicator;

  const std::vector<int32_t>& MembersOf(uint32_t communicator) const {
    return groups.at(group_of_communicator.at(communicator));
  }
};

}  // namespace rankscope::screen
