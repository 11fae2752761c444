#pragma once

// Communication events record what each communication call asked for, and how it ended. A call's event is
// written before the MPI library is called, so it survives an abort. extension/recording/events.ts reads
// them.

#include "format/recording.h"

namespace rankscope::format {

enum class EventKind : uint16_t {
  kMessage = 1,  // A send, a receive or both were posted.
  kCollective,
  // `site` is the call that completed it, `receive` has the real source and tag, and the counts are bytes.
  kCompleted,
  kCancelled,
  kAbandoned,  // Its request was freed while active.
  kFinalize,
  // No event is missing up to here. Only some collectives follow. `operation` is an EndReason.
  kEnd,
};

enum class EndReason : uint64_t { kBusy, kThreads, kFailure, kMatchedProbes, kCallback, kUnfollowed };

enum EventFlags : uint32_t {
  kEventSends = 1,
  kEventReceives = 2,
  kEventBlocks = 4,
  // These two are set only on a completion.
  kEventCancelAsked = 8,  // MPI_Cancel was called on its request, whether or not with success.
  kEventUnmeasured = 16,  // The library did not say how much arrived.
  // A probe from any source found this receive's message. `sequence` is then that probe's site.
  kEventProbed = 32,
  kEventProbedAnyTag = 64,
};

// The upper bits of an event's flags are the ids of two `array` metadata records, or 0.
constexpr int kSendArrayShift = 8;
constexpr int kReceiveArrayShift = 20;

struct EventSide {
  uint64_t count;     // In a collective, for each peer.
  uint32_t datatype;  // 0 if unknown.
  int32_t peer;       // In a collective, the root.
  int32_t tag;
  uint32_t blocks;  // Where the counts differ by peer.
};

// Followed by the Blocks of `send`, then those of `receive`.
struct EventRecord {
  RecordHeader header;
  uint64_t operation;  // Numbers the process's operations, from 1.
  uint64_t sequence;
  uint32_t site;
  uint32_t communicator;
  EventKind kind;
  uint16_t op;
  uint32_t flags;
  EventSide send;
  EventSide receive;
  uint64_t call;   // The id of the call that posted or completed it, whether or not that call is kept.
  uint64_t begin;  // That call's ticks.
  uint64_t end;    // 0 in the event that posts an operation.
};

static_assert(sizeof(EventSide) == 24 && sizeof(EventRecord) == 120);

}  // namespace rankscope::format
