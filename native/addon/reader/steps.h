#pragma once

#include <cstdint>
#include <vector>

#include "addon/reader/journal.h"

namespace rankscope::reader {

struct StepPage {
  std::vector<uint8_t> records;
  uint64_t next;
  bool more;
  bool lost;  // The history just before these records is gone.
};

// Some of the step records that lie in `segments`, from `position` on.
StepPage ReadSteps(Journal& history, const std::vector<Segment>& segments, uint64_t position);

}  // namespace rankscope::reader
