#include "addon/screen/reduction_screen.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace rankscope::screen {
namespace {

using format::Direction;

constexpr uint64_t kLeadingBytes = 1024;
constexpr uint64_t kChunkBytes = uint64_t{128} << 10;
constexpr uint64_t kBytesPerStep = uint64_t{32} << 20;
constexpr size_t kCapturesPerStep = 2048;
// A step opens each process's files.
constexpr size_t kCapturesPerProcess = 16;

size_t InputsOf(Shape shape, size_t local_rank, size_t size, bool is_root) {
  if (shape == Shape::kScan) return local_rank + 1;
  if (shape == Shape::kExscan) return local_rank;
  return shape == Shape::kAllreduce || is_root ? size : 0;
}

}  // namespace

ReductionScreen::ReductionScreen(Tables tables, const ReductionRequest& request)
    : tables_(std::move(tables)), first_arrival_(request.first_arrival), last_arrival_(request.last_arrival) {
  for (const auto& [key, type] : request.folds) folds_.try_emplace(key, type);
  for (uint32_t site = 0; site < tables_.sites.size(); ++site) sites_.push_back({site, false, {}});
  for (const uint32_t site : request.doubted_sites) sites_.at(site).is_doubted = true;
}

double ReductionScreen::Step(const std::deque<reader::ProcessReader>& readers) {
  if (std::exchange(readers_, &readers) == nullptr) ListEntries();
  const size_t most = std::max(kCapturesPerStep, kCapturesPerProcess * tables_.processes.size());
  size_t end = next_;
  while (end < entries_.size() && end - next_ < most) end = EndOfReduction(end);
  const std::vector<Buffer> buffers = Load(next_, end);
  bytes_in_step_ = 0;
  for (const Buffer* first = buffers.data(); next_ < end && bytes_in_step_ < kBytesPerStep;) {
    const Buffer* last = first + (EndOfReduction(next_) - next_);
    try {
      if (!RootOf(first->entry->site).is_doubted) Screen(first, last);
    } catch (const std::exception&) {
      RootOf(first->entry->site).is_doubted = true;
    }
    next_ += last - first;
    first = last;
  }
  return next_ == entries_.size() ? 1 : static_cast<double>(next_) / static_cast<double>(entries_.size());
}

ScreenedReductions ReductionScreen::Result() {
  ScreenedReductions result;
  for (uint32_t site = 0; site < sites_.size(); ++site) {
    if (RootOf(site).is_doubted) {
      result.doubted_sites.push_back(site);
      continue;
    }
    result.passed.reductions += sites_[site].totals.reductions;
    result.passed.calls += sites_[site].totals.calls;
    result.passed.cut += sites_[site].totals.cut;
  }
  return result;
}

// Lists the reductions that have a new capture, with their older captures too.
void ReductionScreen::ListEntries() {
  const auto for_each = [this](uint32_t first_arrival, auto visit) {
    reader::IndexFilter filter;
    filter.first_arrival = first_arrival;
    filter.last_arrival = last_arrival_;
    filter.too_early = [](const reader::IndexEntry&) { return false; };
    for (uint32_t index = 0; index < tables_.processes.size(); ++index) {
      const Process& process = tables_.processes[index];
      for (const reader::IndexRange& range : readers_->at(process.id).captures().index().Find(filter)) {
        const auto site = Find(process.sites, range.site);
        const auto communicator = Find(process.communicators, range.communicator);
        if (!site || !communicator || tables_.sites.at(*site).shape == Shape::kNoReduction) continue;
        for (const reader::IndexEntry* entry = range.begin; entry != range.end; ++entry)
          visit(Entry{entry->sequence, entry->id, *communicator, index, *site, entry->arrival});
      }
    }
  };
  std::vector<uint64_t> first_new(tables_.group_of_communicator.size(), UINT64_MAX);
  for_each(first_arrival_, [&](const Entry& entry) {
    first_new.at(entry.communicator) = std::min(first_new.at(entry.communicator), entry.sequence);
  });
  for_each(0, [&](const Entry& entry) {
    if (entry.sequence >= first_new.at(entry.communicator)) entries_.push_back(entry);
  });
  std::stable_sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.communicator, a.sequence) < std::tie(b.communicator, b.sequence);
  });

  auto kept = entries_.begin();
  for (size_t begin = 0, end = 0; begin < entries_.size(); begin = end) {
    end = EndOfReduction(begin);
    const auto is_new = [this](const Entry& entry) { return entry.arrival >= first_arrival_; };
    if (std::none_of(entries_.begin() + begin, entries_.begin() + end, is_new)) continue;
    SiteState& root = RootOf(entries_[begin].site);
    for (size_t index = begin; index < end; ++index) {
      SiteState& other = RootOf(entries_[index].site);
      root.is_doubted = root.is_doubted || other.is_doubted;
      other.parent = root.parent;
      *kept++ = entries_[index];
    }
  }
  entries_.erase(kept, entries_.end());
}

size_t ReductionScreen::EndOfReduction(size_t begin) const {
  const Entry& first = entries_[begin];
  const auto is_later = [&first](const Entry& entry) {
    return entry.sequence != first.sequence || entry.communicator != first.communicator;
  };
  return std::find_if(entries_.begin() + begin, entries_.end(), is_later) - entries_.begin();
}

// One buffer for each entry. That of an evicted capture has no site.
std::vector<ReductionScreen::Buffer> ReductionScreen::Load(size_t begin, size_t end) {
  std::vector<Buffer> buffers(end - begin);
  std::map<uint32_t, std::vector<reader::Capture*>> by_process;
  for (size_t index = begin; index < end; ++index) {
    const Entry& entry = entries_[index];
    Buffer& buffer = buffers[index - begin];
    buffer.entry = &entry;
    buffer.capture.id = entry.id;
    if (!RootOf(entry.site).is_doubted) by_process[entry.process].push_back(&buffer.capture);
  }
  for (auto& [process, captures] : by_process) {
    const reader::ProcessReader& reader = readers_->at(tables_.processes[process].id);
    reader::Journal history(reader.folder(), reader::kHistory);
    reader.captures().LoadEach(history, std::move(captures), kLeadingBytes);
  }
  return buffers;
}

void ReductionScreen::Screen(const Buffer* begin, const Buffer* end) {
  const std::vector<Member> members = MembersOf(begin, end);
  bool is_new = false;
  bool is_cut = false;
  for (const auto& [input, result, inputs] : members) {
    if (input == nullptr || (result == nullptr && inputs > 0 && input->capture.buffer.size > 0)) return;
    for (const Buffer* buffer : {input, inputs > 0 ? result : nullptr}) {
      if (buffer == nullptr) continue;
      is_new = is_new || buffer->entry->arrival >= first_arrival_;
      is_cut = is_cut || buffer->capture.buffer.captured < buffer->capture.buffer.size;
    }
  }
  if (!is_new) return;
  const auto& [entry, capture] = *members[0].input;
  const Process& process = tables_.processes[entry->process];
  Fold(folds_.at({process.datatypes.at(capture.buffer.datatype), process.operators.at(capture.call.op)}),
       members);
  ReductionTotals& totals = sites_[entry->site].totals;
  ++totals.reductions;
  totals.calls += members.size();
  totals.cut += is_cut ? 1 : 0;
}

// By local rank. The buffers must agree on every argument.
std::vector<ReductionScreen::Member> ReductionScreen::MembersOf(const Buffer* begin,
                                                                const Buffer* end) const {
  const std::vector<int32_t>& ranks = tables_.MembersOf(begin->entry->communicator);
  const Shape shape = tables_.sites[begin->entry->site].shape;
  Require(!ranks.empty() && shape != Shape::kScatter);
  const auto arguments_of = [this](const Buffer& buffer) {
    const auto& [entry, capture] = buffer;
    const Process& process = tables_.processes[entry->process];
    return std::tuple(tables_.sites[entry->site].shape, process.datatypes.at(capture.buffer.datatype),
                      process.operators.at(capture.call.op), capture.buffer.size);
  };
  std::optional<decltype(arguments_of(*begin))> arguments;
  std::optional<int32_t> root;
  std::map<int32_t, Member> by_rank;
  for (const Buffer* buffer = begin; buffer != end; ++buffer) {
    const reader::Capture& capture = buffer->capture;
    if (capture.call.site == 0) continue;
    if (!arguments) arguments = arguments_of(*buffer);
    Require(arguments == arguments_of(*buffer) && capture.blocks.empty());
    Require((capture.buffer.flags & format::kOnDevice) == 0);
    Member& member = by_rank[tables_.processes[buffer->entry->process].rank];
    const bool is_input = capture.buffer.direction == Direction::kSend;
    Require(std::exchange(is_input ? member.input : member.result, buffer) == nullptr);
    if (!is_input) continue;
    if (!root) root = capture.call.peer;
    Require(root == capture.call.peer && (shape != Shape::kReduce || *root >= 0));
  }
  std::vector<Member> members;
  for (const int32_t rank : ranks) {
    const auto found = by_rank.find(rank);
    if (found == by_rank.end()) return {Member{}};
    members.push_back({found->second.input, found->second.result,
                       InputsOf(shape, members.size(), ranks.size(), rank == root)});
  }
  Require(by_rank.size() == ranks.size());
  return members;
}

void ReductionScreen::Fold(PlainFold& fold, const std::vector<Member>& members) {
  const size_t cell_size = fold.cell_size();
  const auto kept = [cell_size](const Buffer* buffer) { return buffer->capture.buffer.captured / cell_size; };
  uint64_t cells = UINT64_MAX;
  for (const Member& member : members) cells = std::min(cells, kept(member.input));
  const uint64_t size = members[0].input->capture.buffer.size;
  Require(size % cell_size == 0 && (cells > 0 || size == 0));

  for (uint64_t first = 0, count = 0; first < cells; first += count) {
    count = std::min(cells - first, kChunkBytes / cell_size);
    fold.Restart(count);
    // A scan's result is compared as soon as its inputs are in.
    auto next = members.begin();
    for (size_t accepted = 1; accepted <= members.size(); ++accepted) {
      fold.Accept(BytesOf(*members[accepted - 1].input, first * cell_size, count * cell_size));
      for (; next != members.end() && next->inputs <= accepted; ++next) {
        if (next->inputs == 0 || kept(next->result) <= first) continue;
        const uint64_t present = std::min(count, kept(next->result) - first);
        fold.Compare(BytesOf(*next->result, first * cell_size, present * cell_size), 0, present);
      }
    }
    const std::vector<uint8_t>& doubts = fold.Finish();
    Require(memchr(doubts.data(), 1, doubts.size()) == nullptr);
  }
}

// Good until the next call.
const uint8_t* ReductionScreen::BytesOf(const Buffer& buffer, uint64_t offset, uint64_t size) {
  const auto& [entry, capture] = buffer;
  if (offset + size <= capture.bytes.size()) return capture.bytes.data() + offset;
  const reader::ProcessReader& reader = readers_->at(tables_.processes[entry->process].id);
  reader::Journal history(reader.folder(), reader::kHistory);
  chunk_.resize(kChunkBytes);
  Require(reader.captures().Copy(history, capture.id, offset, chunk_.data(), size) == size);
  bytes_in_step_ += std::max(size, kChunkBytes / 8);
  return chunk_.data();
}

ReductionScreen::SiteState& ReductionScreen::RootOf(uint32_t site) {
  while (sites_[site].parent != site) site = sites_[site].parent = sites_[sites_[site].parent].parent;
  return sites_[site];
}

}  // namespace rankscope::screen
