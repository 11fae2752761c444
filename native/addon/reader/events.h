#pragma once

#include <cstdint>
#include <vector>

#include "addon/reader/journal.h"

namespace rankscope::reader {

struct EventPage {
  std::vector<uint8_t> records;
  uint64_t next;
  bool more;
  bool lost;  // The history just before these records is gone.
};

struct EventRequest {
  uint64_t position;
  uint64_t page_bytes;
  format::RecordKind also;  // Records of this kind are included too, in order among the events.
};

// Reads a page of the communication events in `segments`, from the request's position on.
EventPage ReadEvents(Journal& history, const std::vector<Segment>& segments, const EventRequest& request);

}  // namespace rankscope::reader
