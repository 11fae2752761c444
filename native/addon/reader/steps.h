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

struct StepRequest {
  uint64_t position;
  uint64_t page_bytes;
  bool with_calls;  // The call records too, in their places among the steps.
};

// Some of the step records that lie in `segments`, from the request's position on.
StepPage ReadSteps(Journal& history, const std::vector<Segment>& segments, const StepRequest& request);

}  // namespace rankscope::reader
