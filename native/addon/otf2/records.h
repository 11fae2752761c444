#pragma once

// OTF2's records as rows of numbers: the arguments of the library's function for each, in its order.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "addon/otf2/library.h"

namespace rankscope::otf2 {

// An event's row is its place in EventKinds(), its time, and then its arguments.
constexpr size_t kEventNumbers = 8;

struct EventKind {
  const char* name;
  std::function<OTF2_ErrorCode(OTF2_EvtWriter*, const double*)> write;
};

const std::vector<EventKind>& EventKinds();

struct Definition {
  std::string kind;
  std::vector<double> numbers;  // A group's members come last.
  std::string text;             // Of a String.
};

void Write(OTF2_GlobalDefWriter* writer, const Definition& definition);

}  // namespace rankscope::otf2
