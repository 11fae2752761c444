#pragma once

#include <deque>
#include <optional>
#include <set>

#include "addon/reader/events.h"
#include "addon/reader/process_reader.h"
#include "addon/screen/collectives.h"
#include "addon/screen/replay.h"

namespace rankscope::screen {

// What the check still needs of a process whose events have passed.
struct EventDigest {
  // Its MPI_Finalize, the end of its events, and the collectives that `MeetingsOfSites` gives.
  reader::EventPage page;
  std::set<uint32_t> sites;  // Of the operations that were followed.
};

// The screen for extension/features/misuse/matched-calls.ts, on a launch that has ended.
class EventScreen {
 public:
  explicit EventScreen(Tables tables);
  EventScreen(const EventScreen&) = delete;
  EventScreen& operator=(const EventScreen&) = delete;

  // Does some milliseconds of the work. Returns the share that is done, which is 1 only at the end.
  double Step(const std::deque<reader::ProcessReader>& readers);
  // In the order of the tables' processes. Empty if anything is in doubt.
  std::optional<std::vector<EventDigest>> Result();

 private:
  void ReadPage(const reader::ProcessReader& reader, size_t index);
  void Take(Event event, EventDigest& digest);

  Tables tables_;
  std::optional<Replay> replay_;
  Collectives collectives_{tables_};
  std::vector<EventDigest> digests_;
  std::deque<size_t> unread_;
  std::vector<Event> kept_;
  std::set<int32_t> cut_short_;
  uint64_t events_ = 0;
  bool is_doubted_ = false;
};

}  // namespace rankscope::screen
