#include "addon/screen/collectives.h"

#include <algorithm>
#include <utility>

namespace rankscope::screen {
namespace {

constexpr size_t kMaxMeetings = 1024;

// What one rank sends, or what it receives.
struct Side {
  int32_t rank;
  std::optional<Amount> each;
  std::map<int32_t, std::optional<Amount>> by_peer;

  std::optional<Amount> For(int32_t peer) const {
    if (by_peer.empty()) return each;
    const auto found = by_peer.find(peer);
    return found == by_peer.end() ? std::nullopt : found->second;
  }
};

Side SideOf(const Tables& tables, const Event& event, const format::EventSide& side, size_t first_block) {
  Side result{event.process->rank, AmountOf(tables, *event.process, side), {}};
  for (size_t index = first_block; index < first_block + side.blocks; ++index)
    result.by_peer[event.blocks[index].peer] = AmountOf(tables, *event.process, event.blocks[index]);
  return result;
}

// Takes values that must all be equal, where they are known.
template <class T>
class Same {
 public:
  void Add(const std::optional<T>& value) {
    if (!first_) first_ = value;
    Require(!value || *value == *first_);
  }

 private:
  std::optional<T> first_;
};

}  // namespace

void Collectives::Add(Event&& event) {
  const std::vector<int32_t>& members = tables_.MembersOf(event.communicator);
  const int32_t rank = event.process->rank;
  if (const uint64_t sequence = event.record.sequence; sequence < format::kPersistentSequences)
    Require(std::exchange(latest_[{event.communicator, rank}], sequence) < sequence);
  const auto open = open_.try_emplace({event.communicator, event.record.sequence}).first;
  Calls& calls = open->second;
  Require(!members.empty() && calls.try_emplace(rank, std::move(event)).second);
  ++backlog_;
  if (calls.size() < members.size()) return;
  CompareArguments(calls);
  backlog_ -= calls.size();
  NoteSites(std::move(calls));
  open_.erase(open);
}

void Collectives::Finish(const std::set<int32_t>& cut_short) const {
  for (const auto& [key, calls] : open_) {
    CompareArguments(calls);
    if (cut_short.size() == tables_.processes.size()) continue;
    for (const int32_t rank : tables_.MembersOf(key.first))
      Require(calls.count(rank) + cut_short.count(rank) != 0);
  }
}

std::vector<Event> Collectives::MeetingsOfSites() const {
  std::vector<Event> events;
  for (const auto& [meeting, ends] : meetings_) {
    for (const Calls* calls : {&ends.first, &ends.second})
      for (const auto& [rank, event] : *calls) events.push_back(event);
  }
  return events;
}

void Collectives::CompareArguments(const Calls& calls) const {
  Same<uint32_t> call;
  for (const auto& [rank, event] : calls) call.Add(tables_.sites.at(event.site).call);
  if (tables_.sites.at(calls.begin()->second.site).is_among_neighbours) return;
  Same<int32_t> root;
  Same<uint32_t> operation;
  for (const auto& [rank, event] : calls) {
    if (event.record.send.peer >= 0) root.Add(event.record.send.peer);
    operation.Add(Find(event.process->operators, event.record.op));
  }
  CompareAmounts(calls);
}

void Collectives::CompareAmounts(const Calls& calls) const {
  if (std::all_of(calls.begin(), calls.end(), [](const auto& call) { return call.second.blocks.empty(); })) {
    Same<Amount> amount;
    for (const auto& [rank, event] : calls) {
      if (event.Has(format::kEventSends)) amount.Add(AmountOf(tables_, *event.process, event.record.send));
      if (event.Has(format::kEventReceives))
        amount.Add(AmountOf(tables_, *event.process, event.record.receive));
    }
    return;
  }
  std::vector<Side> senders;
  std::vector<Side> receivers;
  for (const auto& [rank, event] : calls) {
    const format::EventRecord& record = event.record;
    if (event.Has(format::kEventSends)) senders.push_back(SideOf(tables_, event, record.send, 0));
    if (event.Has(format::kEventReceives))
      receivers.push_back(SideOf(tables_, event, record.receive, record.send.blocks));
  }
  for (const Side& sender : senders) {
    for (const Side& receiver : receivers) {
      const auto sent = sender.For(receiver.rank);
      const auto expected = receiver.For(sender.rank);
      Require(!sent || !expected || *sent == *expected);
    }
  }
}

void Collectives::NoteSites(Calls calls) {
  const Event& first = calls.begin()->second;
  const auto is_alike = [&first](const auto& call) { return call.second.site == first.site; };
  if (std::all_of(calls.begin(), calls.end(), is_alike)) return;
  std::vector<uint32_t> sites;
  for (const auto& [rank, event] : calls) sites.push_back(event.site);
  auto& [earliest, latest] = meetings_[{first.communicator, first.record.send.peer, std::move(sites)}];
  (earliest.empty() ? earliest : latest) = std::move(calls);
  Require(meetings_.size() <= kMaxMeetings);
}

}  // namespace rankscope::screen
