#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "addon/screen/event.h"

namespace rankscope::screen {

// Runs a launch's events with no send buffered and every collective synchronising, and matches the messages
// on the way. It doubts what extension/features/misuse calls a potential deadlock, a mismatch of messages or
// an unreceived message.
class Replay {
 public:
  explicit Replay(const Tables& tables);

  void Post(const Event& event);
  void Complete(const Event& event);
  // Runs until no rank can go on.
  void Advance();
  // After the last event. The events of the ranks in `cut_short` end before their calls did.
  void Finish(const std::set<int32_t>& cut_short);
  size_t backlog() const { return steps_ + sends_.size() + receives_.size(); }

 private:
  struct End {
    int32_t peer = format::kNoPeer;  // None once it has a partner, or if it needs none.
    int32_t tag = 0;
    std::optional<Amount> amount;
  };
  struct Collective {
    const std::vector<int32_t>* members;
    std::set<int32_t> arrived;
    size_t excused = 0;  // So many of the first members have arrived, or never will.
  };
  struct Operation {
    int32_t rank;
    uint32_t communicator;
    uint64_t sequence;
    bool blocks;
    bool is_buffered;
    bool synchronises;
    bool is_settled = true;  // It is known which message its receive gets, if any.
    End send = {};
    End receive = {};
    std::shared_ptr<Collective> collective = nullptr;
  };
  using Shared = std::shared_ptr<Operation>;
  struct Step {
    Shared operation;
    bool waits;  // Or else posts.
  };
  struct Rank {
    std::deque<Step> steps;
    std::unordered_map<uint64_t, Shared> active;
  };
  // Communicator, source, destination and tag. Equal keys keep their order, as messages do.
  using Envelope = std::tuple<uint32_t, int32_t, int32_t, int32_t>;
  using Unmatched = std::multimap<Envelope, Shared>;

  void Add(Rank& rank, Step step);
  void Run(Rank& rank);
  void Reach(const Shared& operation);
  void Match(Operation& sender, Operation& receiver);
  bool MustWait(Operation& operation) const;
  bool MayStillAct(int32_t rank) const;

  const Tables& tables_;
  std::unordered_map<int32_t, Rank> ranks_;
  std::set<int32_t> runnable_;
  Unmatched sends_;
  Unmatched receives_;
  std::map<std::pair<uint32_t, uint64_t>, std::shared_ptr<Collective>> collectives_;
  size_t steps_ = 0;
  bool has_all_events_ = false;
  bool has_open_wildcard_ = false;
};

}  // namespace rankscope::screen
