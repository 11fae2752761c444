#include "addon/screen/replay.h"

namespace rankscope::screen {
namespace {

using format::EventKind;
using format::kNoPeer;

template <class Side>
bool IsWildcard(const Side& side) {
  return side.peer == format::kAnyPeer || (side.peer >= 0 && side.tag == format::kAnyTag);
}

// Removes the oldest with this key. Null if there is none.
template <class Multimap>
typename Multimap::mapped_type TakeFirst(Multimap& waiting, const typename Multimap::key_type& key) {
  const auto found = waiting.lower_bound(key);
  if (found == waiting.end() || found->first != key) return nullptr;
  return std::move(waiting.extract(found).mapped());
}

}  // namespace

Replay::Replay(const Tables& tables) : tables_(tables) {
  for (const Process& process : tables.processes) Require(ranks_.try_emplace(process.rank).second);
}

void Replay::Post(const Event& event) {
  const format::EventRecord& record = event.record;
  const Process& process = *event.process;
  const Site& site = tables_.sites.at(event.site);
  const bool is_message = record.kind == EventKind::kMessage;
  const bool blocks = event.Has(format::kEventBlocks);
  const auto operation =
      std::make_shared<Operation>(Operation{process.rank, event.communicator, record.sequence, blocks,
                                            site.is_buffered, !is_message && !site.is_among_neighbours});
  const auto end_of = [&](const format::EventSide& side) {
    return End{side.peer, side.tag, AmountOf(tables_, process, side)};
  };
  if (is_message && event.Has(format::kEventSends) && record.send.peer >= 0)
    operation->send = end_of(record.send);
  if (is_message && event.Has(format::kEventReceives) &&
      (record.receive.peer >= 0 || IsWildcard(record.receive))) {
    operation->receive = end_of(record.receive);
    // A request may yet be cancelled.
    operation->is_settled = blocks && !IsWildcard(record.receive);
  }
  Rank& rank = ranks_.at(process.rank);
  rank.active[record.operation] = operation;
  Add(rank, {operation, false});
  if (blocks) Add(rank, {operation, true});
}

void Replay::Complete(const Event& event) {
  const format::EventRecord& record = event.record;
  Rank& rank = ranks_.at(event.process->rank);
  const auto node = rank.active.extract(record.operation);
  if (node.empty() || record.kind == EventKind::kAbandoned) return;
  Operation& operation = *node.mapped();
  runnable_.insert(operation.rank);
  if (record.kind == EventKind::kCancelled) {
    Require(!operation.is_settled && !operation.blocks && operation.send.peer == kNoPeer);
    operation.receive = {};
    operation.is_settled = true;
    return;
  }
  if (End& receive = operation.receive; !operation.is_settled && IsWildcard(receive)) {
    Require(!IsWildcard(record.receive));
    receive.peer = record.receive.peer;
    receive.tag = record.receive.tag;
  } else if (!operation.is_settled) {
    Require(receive.peer == record.receive.peer && receive.tag == record.receive.tag);
  }
  operation.is_settled = true;
  const auto site = Find(event.process->sites, record.site);
  if (!operation.blocks && !event.Has(format::kEventCancelAsked) && site &&
      tables_.sites.at(*site).waits_for_all)
    Add(rank, {node.mapped(), true});
}

void Replay::Advance() {
  while (!runnable_.empty()) Run(ranks_.at(runnable_.extract(runnable_.begin()).value()));
}

void Replay::Finish(const std::set<int32_t>& cut_short) {
  has_all_events_ = true;
  // Nobody waits for a rank that has no step left. So only ranks that wait in a cycle keep theirs.
  for (size_t before = SIZE_MAX; steps_ < before;) {
    before = steps_;
    for (auto& [number, rank] : ranks_) Run(rank);
    Advance();
  }
  Require(steps_ == 0);
  for (const auto& [envelope, sender] : sends_) Require(cut_short.count(sender->send.peer) != 0);
  // The check may be able to tell which message it was about to get.
  Require(!has_open_wildcard_ || !cut_short.empty());
}

void Replay::Add(Rank& rank, Step step) {
  if (rank.steps.empty()) runnable_.insert(step.operation->rank);
  rank.steps.push_back(std::move(step));
  ++steps_;
}

void Replay::Run(Rank& rank) {
  for (; !rank.steps.empty(); rank.steps.pop_front(), --steps_) {
    const auto& [operation, waits] = rank.steps.front();
    if (waits ? MustWait(*operation) : !operation->is_settled && !has_all_events_) return;
    if (!waits) Reach(operation);
  }
}

void Replay::Reach(const Shared& operation) {
  const int32_t rank = operation->rank;
  const uint32_t communicator = operation->communicator;
  if (const End& send = operation->send; send.peer >= 0) {
    const Envelope envelope{communicator, rank, send.peer, send.tag};
    if (const Shared receiver = TakeFirst(receives_, envelope)) {
      Match(*operation, *receiver);
    } else {
      sends_.emplace(envelope, operation);
    }
  }
  if (End& receive = operation->receive; IsWildcard(receive)) {
    has_open_wildcard_ = true;
    receive = {};
  } else if (receive.peer >= 0) {
    const Envelope envelope{communicator, receive.peer, rank, receive.tag};
    if (const Shared sender = TakeFirst(sends_, envelope)) {
      Match(*sender, *operation);
    } else {
      receives_.emplace(envelope, operation);
    }
  }
  if (!operation->synchronises) return;
  const std::pair key(communicator, operation->sequence);
  std::shared_ptr<Collective>& open = collectives_[key];
  if (!open) open = std::make_shared<Collective>(Collective{&tables_.MembersOf(communicator), {}});
  operation->collective = open;
  open->arrived.insert(rank);
  if (open->arrived.size() < open->members->size()) return;
  runnable_.insert(open->arrived.begin(), open->arrived.end());
  collectives_.erase(key);
}

void Replay::Match(Operation& sender, Operation& receiver) {
  const auto& sent = sender.send.amount;
  const auto& room = receiver.receive.amount;
  Require(!sent || !room || sent->FitsInto(*room));
  sender.send.peer = kNoPeer;
  receiver.receive.peer = kNoPeer;
  runnable_.insert({sender.rank, receiver.rank});
}

bool Replay::MustWait(Operation& operation) const {
  if (!operation.collective)
    return MayStillAct(operation.receive.peer) ||
           (!operation.is_buffered && MayStillAct(operation.send.peer));
  auto& [members, arrived, excused] = *operation.collective;
  while (excused < members->size() &&
         (arrived.count((*members)[excused]) != 0 || !MayStillAct((*members)[excused])))
    ++excused;
  return excused < members->size();
}

bool Replay::MayStillAct(int32_t rank) const {
  if (rank < 0 || !has_all_events_) return rank >= 0;
  const auto found = ranks_.find(rank);
  return found != ranks_.end() && !found->second.steps.empty();
}

}  // namespace rankscope::screen
