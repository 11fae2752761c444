#include "addon/screen/event_screen.h"

#include <algorithm>
#include <cstring>

namespace rankscope::screen {
namespace {

using format::EventKind;

constexpr uint64_t kPageBytes = uint64_t{64} << 10;
constexpr int kPagesPerStep = 128;
// It bounds the memory.
constexpr size_t kMaxBacklog = 1'000'000;

template <class T>
void Append(std::vector<uint8_t>& bytes, const T* items, size_t count) {
  const auto* begin = reinterpret_cast<const uint8_t*>(items);
  bytes.insert(bytes.end(), begin, begin + count * sizeof(T));
}

}  // namespace

EventScreen::EventScreen(Tables tables) : tables_(std::move(tables)), digests_(tables_.processes.size()) {
  for (size_t index = 0; index < digests_.size(); ++index) unread_.push_back(index);
}

double EventScreen::Step(const std::deque<reader::ProcessReader>& readers) {
  try {
    if (!replay_) replay_.emplace(tables_);
    // A page of each process in turn, so that few operations wait for their match.
    for (int page = 0; page < kPagesPerStep && !unread_.empty(); ++page) {
      const size_t index = unread_.front();
      unread_.pop_front();
      ReadPage(readers.at(tables_.processes[index].id), index);
      replay_->Advance();
      Require(replay_->backlog() + collectives_.backlog() <= kMaxBacklog);
    }
    if (!unread_.empty())
      return 1 - static_cast<double>(unread_.size()) / static_cast<double>(digests_.size());
    replay_->Finish(cut_short_);
    collectives_.Finish(cut_short_);
  } catch (const Doubt&) {
    is_doubted_ = true;
  }
  return 1;
}

std::optional<std::vector<EventDigest>> EventScreen::Result() {
  if (is_doubted_) return std::nullopt;
  std::vector<Event> events = collectives_.MeetingsOfSites();
  events.insert(events.end(), kept_.begin(), kept_.end());
  std::sort(events.begin(), events.end(), [](const Event& a, const Event& b) { return a.order < b.order; });
  for (const Event& event : events) {
    std::vector<uint8_t>& records = digests_[event.process - tables_.processes.data()].page.records;
    Append(records, &event.record, 1);
    Append(records, event.blocks.data(), event.blocks.size());
  }
  return std::move(digests_);
}

void EventScreen::ReadPage(const reader::ProcessReader& reader, size_t index) {
  const Process& process = tables_.processes[index];
  EventDigest& digest = digests_[index];
  reader::Journal history(reader.folder(), reader::kHistory);
  const reader::EventPage page = ReadEvents(history, reader.captures().segments(),
                                            {digest.page.next, kPageBytes, format::RecordKind::kEvent});
  Require(!page.lost || cut_short_.count(process.rank) != 0);
  digest.page.next = page.next;
  if (page.more) unread_.push_back(index);
  for (size_t at = 0; at < page.records.size();) {
    Event event{{}, {}, &process, ++events_, 0, 0};
    memcpy(&event.record, &page.records[at], sizeof event.record);
    event.blocks.resize(event.record.header.blocks);
    if (!event.blocks.empty())
      memcpy(event.blocks.data(), &page.records[at + sizeof event.record],
             event.blocks.size() * sizeof(format::Block));
    at += event.record.header.size;
    Take(std::move(event), digest);
  }
}

void EventScreen::Take(Event event, EventDigest& digest) {
  const format::EventRecord& record = event.record;
  const Process& process = *event.process;
  const bool is_followed = cut_short_.count(process.rank) == 0;
  if (record.kind == EventKind::kMessage || record.kind == EventKind::kCollective) {
    const auto site = Find(process.sites, record.site);
    const auto communicator = Find(process.communicators, record.communicator);
    Require(site && communicator &&
            uint64_t{record.send.blocks} + record.receive.blocks == event.blocks.size());
    event.site = *site;
    event.communicator = *communicator;
    if (is_followed) {
      digest.sites.insert(*site);
      replay_->Post(event);
    }
    if (record.kind == EventKind::kCollective) collectives_.Add(std::move(event));
    return;
  }
  if (!is_followed) return;
  if (record.kind == EventKind::kCompleted || record.kind == EventKind::kCancelled ||
      record.kind == EventKind::kAbandoned) {
    replay_->Complete(event);
    return;
  }
  if (record.kind == EventKind::kFinalize) {
    Require(Find(process.sites, record.site).has_value());
  } else {
    Require(record.kind == EventKind::kEnd &&
            record.operation == static_cast<uint64_t>(format::EndReason::kBusy));
    cut_short_.insert(process.rank);
  }
  kept_.push_back(std::move(event));
}

}  // namespace rankscope::screen
