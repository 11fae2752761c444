#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "addon/reader/capture_store.h"

namespace rankscope::reader {

// The sites of each source line that has several.
using Copies = std::vector<std::vector<uint32_t>>;

// How many calls a site had made on a thread just before and just after the call with `id` began.
struct CountAt {
  uint64_t id;
  uint64_t before;
  uint64_t after;
  uint32_t site;
};

// What a thread's file said when its recent captures were taken.
struct ThreadEnd {
  std::vector<CountAt> calls;  // The calls of the captures, and all calls from `first_id` on.
  uint64_t first_id;
  std::map<uint32_t, uint64_t> totals;  // By site. They may lag behind `calls`.
};

// Numbers one process's calls by source line, where the probe has numbered them by return address. It reads
// nothing unless a line has copies.
class CallNumbers {
 public:
  static constexpr uint64_t kUnknown = 0;

  void SetCopies(Copies copies);
  void SetThreadEnd(uint32_t thread, ThreadEnd end);
  // Call it before `Of`.
  void Update(Journal& history, const CaptureStore& store);
  uint64_t Of(const format::Call& call) const;

 private:
  struct SiteState {
    uint64_t calls = 0;
    std::vector<CountAt> newest;  // Enough to reach back to the recent captures.
  };

  struct ThreadCounts {
    std::unordered_map<uint32_t, SiteState> sites;
    std::unordered_map<uint32_t, uint64_t> line_calls;
    std::set<uint32_t> listed_functions;  // Functions for which no count has been missed.
    uint64_t unbroken_calls = 0;          // The history has this many of its first calls.
    bool is_broken = false;
  };

  struct Numbered {
    uint64_t number;
    uint64_t position;
  };

  void ReadCounts(Journal& history, const Segment& segment, uint64_t position,
                  const format::CaptureRecord& start);
  void ReadRepeat(uint64_t position, const std::optional<Repeat>& repeat);
  void TakeCounts(uint64_t position, const format::SiteCountsRecord& record,
                  const std::vector<format::SiteCount>& counts);
  void ReadCall(uint64_t position, const format::Call& call);
  void Raise(ThreadCounts& thread, const CountAt& count, uint64_t calls);
  void SkipGap();
  void NumberRecent(uint32_t thread, const ThreadEnd& end);

  Copies copies_;
  std::unordered_map<uint32_t, uint32_t> line_of_;  // From a site to its index in `copies_`.
  std::map<uint32_t, ThreadEnd> ends_;

  struct Progress {
    uint64_t position = 0;
    uint64_t missing_bytes = 0;
    bool has_gap = false;
    bool has_recent = false;
    std::map<uint64_t, ThreadCounts> threads;
    std::unordered_map<uint64_t, Numbered> kept;  // By call id.
    std::unordered_map<uint64_t, uint64_t> recent;
  } read_;
};

}  // namespace rankscope::reader
