#pragma once

#include <map>
#include <set>
#include <tuple>

#include "addon/screen/event.h"

namespace rankscope::screen {

// Doubts a collective whose members disagree on an argument, or that one of them leaves out.
class Collectives {
 public:
  explicit Collectives(const Tables& tables) : tables_(tables) {}

  void Add(Event&& event);
  // After the last event. The ranks in `cut_short` have events of only some collectives.
  void Finish(const std::set<int32_t>& cut_short) const;
  // Where the members come from different sites: the first and the last collective of each such meeting.
  std::vector<Event> MeetingsOfSites() const;
  size_t backlog() const { return backlog_; }

 private:
  using Calls = std::map<int32_t, Event>;                                // By rank.
  using Meeting = std::tuple<uint32_t, int32_t, std::vector<uint32_t>>;  // Communicator, root and sites.

  void CompareArguments(const Calls& calls) const;
  void CompareAmounts(const Calls& calls) const;
  void NoteSites(Calls calls);

  const Tables& tables_;
  std::map<std::pair<uint32_t, uint64_t>, Calls> open_;
  std::map<std::pair<uint32_t, int32_t>, uint64_t> latest_;  // Each rank's sequences ascend.
  std::map<Meeting, std::pair<Calls, Calls>> meetings_;
  size_t backlog_ = 0;
};

}  // namespace rankscope::screen
