#pragma once

// A small blocking call that repeats an earlier one's arguments takes two short records in the history, one
// before the library is called and one after. They stand for the records that their `parts` name, and a
// reader works those out from a pattern. A record refers only to one in its own segment.

#include "format/event.h"

namespace rankscope::format {

// What the calls have in common. It stands for no call itself.
struct PatternRecord {
  RecordHeader header;
  Call call;
  Buffer send;
  Buffer receive;
  EventRecord posted;
  uint32_t function;  // As in a SiteCountsRecord.
  uint32_t reserved;
};

enum RepeatParts : uint16_t {
  kPartKept = 1,    // The call is kept, and its exit stands for a CallRecord.
  kPartCount = 2,   // A SiteCountsRecord with only the call's own site.
  kPartEvent = 4,   // The event that posts the operation, or that completes it.
  kPartBuffer = 8,  // A capture of what is sent, or was received. Its bytes follow the record.
};

// Its pattern begins `header.blocks` bytes before it.
struct EntryRecord {
  RecordHeader header;
  uint64_t begin;
  uint64_t operation;
  // What to add to these fields of the pattern's call.
  uint32_t id;
  uint32_t number;
  uint32_t sequence;
  int32_t tag;
  int32_t source_tag;
  uint16_t parts;
  uint16_t reserved;
};

// Its entry begins `header.blocks` bytes before it.
struct ExitRecord {
  RecordHeader header;
  uint64_t end;
  int32_t received_tag;
  uint16_t received_bytes;
  uint16_t parts;
};

static_assert(sizeof(PatternRecord) == 272 && sizeof(EntryRecord) == 56 && sizeof(ExitRecord) == 32);

}  // namespace rankscope::format
