#include "addon/reader/call_numbers.h"

#include <tuple>
#include <utility>

#include "addon/reader/history_walk.h"

namespace rankscope::reader {
namespace {

uint64_t ThreadOf(uint64_t call_id) { return call_id >> format::kOrdinalBits; }

bool IsCall(const CountAt& count) { return count.after != count.before; }

// `counts` are samples of the call counts of one line's sites, including each site's first and last. A site
// made no call between two samples that agree. A call gets a number if that holds for all other sites.
void NumberCalls(std::vector<CountAt>& counts, std::unordered_map<uint64_t, uint64_t>& numbers) {
  std::sort(counts.begin(), counts.end(), [](const CountAt& a, const CountAt& b) {
    return std::tuple(a.id, IsCall(a)) < std::tuple(b.id, IsCall(b));
  });
  struct Since {
    uint64_t calls = 0;
    bool is_in_doubt = false;
  };
  std::vector<bool> doubt_follows(counts.size());
  std::unordered_map<uint32_t, const CountAt*> following;
  for (size_t index = counts.size(); index-- > 0;) {
    const CountAt* next = std::exchange(following[counts[index].site], &counts[index]);
    doubt_follows[index] = next != nullptr && next->before > counts[index].after;
  }
  std::unordered_map<uint32_t, Since> sites;
  uint64_t calls = 0;
  int64_t doubts = 0;
  for (size_t index = 0; index < counts.size(); ++index) {
    const CountAt& count = counts[index];
    const Since was = std::exchange(sites[count.site], {count.after, doubt_follows[index]});
    calls += count.after - was.calls;
    doubts -= was.is_in_doubt ? 1 : 0;
    if (doubts == 0 && IsCall(count)) numbers[count.id] = calls;
    doubts += doubt_follows[index] ? 1 : 0;
  }
}

}  // namespace

void CallNumbers::SetCopies(Copies copies) {
  if (copies == copies_) return;
  copies_ = std::move(copies);
  line_of_.clear();
  for (uint32_t line = 0; line < copies_.size(); ++line) {
    for (const uint32_t site : copies_[line]) line_of_[site] = line;
  }
  read_ = {};
}

void CallNumbers::SetThreadEnd(uint32_t thread, ThreadEnd end) {
  ends_[thread] = std::move(end);
  read_.has_recent = false;
}

uint64_t CallNumbers::Of(const format::Call& call) const {
  if (line_of_.count(call.site) == 0) return call.number;
  if (const auto kept = read_.kept.find(call.id); kept != read_.kept.end()) return kept->second.number;
  const auto recent = read_.recent.find(call.id);
  return recent == read_.recent.end() ? kUnknown : recent->second;
}

void CallNumbers::Update(Journal& history, const CaptureStore& store) {
  if (copies_.empty()) return;
  if (std::exchange(read_.missing_bytes, store.missing_bytes()) != store.missing_bytes()) {
    for (auto kept = read_.kept.begin(); kept != read_.kept.end();)
      kept = store.SegmentAt(kept->second.position) == nullptr ? read_.kept.erase(kept) : std::next(kept);
  }
  Repeats repeats(history);
  for (const Segment& segment : store.segments()) {
    if (segment.end <= read_.position) continue;
    if (segment.start > read_.position) SkipGap();
    const auto visit = [&](uint64_t position, const format::CaptureRecord& start) {
      const format::RecordKind kind = start.header.kind;
      if (kind == format::RecordKind::kSiteCounts) ReadCounts(history, segment, position, start);
      if (kind == format::RecordKind::kCall || IsCapture(start.header)) ReadCall(position, start.call);
      if (IsRepeat(start.header)) ReadRepeat(position, repeats.Expand(segment, position, &start));
    };
    try {
      if (!ForEachRecord(history, segment, std::max(read_.position, segment.start), visit)) SkipGap();
    } catch (const Damage&) {
      // The damage was reported when the captures were indexed.
      SkipGap();
    }
    read_.position = segment.end;
  }
  if (std::exchange(read_.has_recent, true)) return;
  read_.recent.clear();
  for (const auto& [thread, end] : ends_) NumberRecent(thread, end);
}

void CallNumbers::SkipGap() {
  read_.has_gap = true;
  for (auto& [number, thread] : read_.threads) thread.listed_functions.clear();
}

void CallNumbers::ReadCounts(Journal& history, const Segment& segment, uint64_t position,
                             const format::CaptureRecord& start) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&start);
  format::SiteCountsRecord record{};
  memcpy(&record, bytes, sizeof record);
  CheckCounts(record.header);
  std::vector<format::SiteCount> counts(record.header.blocks);
  const size_t size = counts.size() * sizeof(format::SiteCount);
  if (record.header.size <= sizeof start) {
    std::copy_n(bytes + sizeof record, size, reinterpret_cast<uint8_t*>(counts.data()));
  } else if (!history.Read(segment, position + sizeof record, counts.data(), size)) {
    return SkipGap();
  }
  TakeCounts(position, record, counts);
}

void CallNumbers::ReadRepeat(uint64_t position, const std::optional<Repeat>& repeat) {
  if (!repeat) return SkipGap();
  const format::Call& call = repeat->call;
  if (repeat->counted_function) {
    TakeCounts(position, {{}, call.id, *repeat->counted_function, static_cast<uint16_t>(call.site), 0},
               {{call.site, 0, call.number}});
  }
  if (repeat->ends_kept_call || repeat->buffer) ReadCall(position, call);
}

void CallNumbers::TakeCounts(uint64_t position, const format::SiteCountsRecord& record,
                             const std::vector<format::SiteCount>& counts) {
  ThreadCounts& thread = read_.threads[ThreadOf(record.call)];
  if (record.lists_all != 0) thread.listed_functions.insert(record.function);
  const auto own = line_of_.find(record.site);
  uint64_t later_calls = 0;
  for (const format::SiteCount& count : counts) {
    const auto line = line_of_.find(count.site);
    if (line == line_of_.end()) continue;
    const uint64_t after = count.calls - count.later_calls;
    Raise(thread, {record.call, count.site == record.site ? after - 1 : after, after, count.site},
          count.calls);
    if (own != line_of_.end() && own->second == line->second) later_calls += count.later_calls;
  }
  if (own != line_of_.end() && thread.listed_functions.count(record.function) != 0)
    read_.kept[record.call] = {thread.line_calls[own->second] - later_calls, position};
}

// A history without counts still tells the numbers, up to the first call that it lacks.
void CallNumbers::ReadCall(uint64_t position, const format::Call& call) {
  ThreadCounts& thread = read_.threads[ThreadOf(call.id)];
  const uint64_t ordinal = call.id - (ThreadOf(call.id) << format::kOrdinalBits);
  if (ordinal > thread.unbroken_calls + 1) thread.is_broken = true;
  if (read_.has_gap || thread.is_broken || ordinal <= thread.unbroken_calls) return;
  ++thread.unbroken_calls;
  const auto line = line_of_.find(call.site);
  if (line == line_of_.end()) return;
  Raise(thread, {call.id, call.number - 1, call.number, call.site}, call.number);
  read_.kept.try_emplace(call.id, Numbered{thread.line_calls[line->second], position});
}

void CallNumbers::Raise(ThreadCounts& thread, const CountAt& count, uint64_t calls) {
  SiteState& site = thread.sites[count.site];
  if (calls <= site.calls) return;
  thread.line_calls[line_of_.at(count.site)] += calls - std::exchange(site.calls, calls);
  if (site.newest.size() == 2 * format::kRecentCaptures)
    site.newest.erase(site.newest.begin(), site.newest.begin() + format::kRecentCaptures);
  site.newest.push_back(count);
}

// Recent captures come without counts, so their numbers follow from the counts before and after them.
void CallNumbers::NumberRecent(uint32_t thread, const ThreadEnd& end) {
  std::map<uint32_t, std::vector<CountAt>> lines;
  std::unordered_map<uint32_t, uint64_t> at_first_id;
  for (const CountAt& call : end.calls) {
    const auto line = line_of_.find(call.site);
    if (line == line_of_.end()) continue;
    lines[line->second].push_back(call);
    if (call.id < end.first_id) continue;
    uint64_t& calls = at_first_id.try_emplace(call.site, call.before).first->second;
    calls = std::min(calls, call.before);
  }
  for (const auto& [site, calls] : end.totals) at_first_id.try_emplace(site, calls);
  for (auto& [line, counts] : lines) {
    for (const uint32_t site : copies_[line]) {
      counts.push_back({0, 0, 0, site});
      counts.push_back({end.first_id, at_first_id[site], at_first_id[site], site});
      for (const CountAt& count : read_.threads[thread].sites[site].newest) {
        if (count.id < end.first_id) counts.push_back(count);
      }
    }
    NumberCalls(counts, read_.recent);
  }
}

}  // namespace rankscope::reader
