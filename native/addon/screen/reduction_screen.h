#pragma once

#include <deque>
#include <map>
#include <vector>

#include "addon/reader/process_reader.h"
#include "addon/screen/plain_fold.h"
#include "addon/screen/tables.h"

namespace rankscope::screen {

struct ReductionRequest {
  // The reductions whose last buffer came with one of these refreshes.
  uint32_t first_arrival;
  uint32_t last_arrival;
  std::vector<uint32_t> doubted_sites;
  std::map<std::pair<uint32_t, uint32_t>, FoldType> folds;  // By datatype and operator.
};

struct ReductionTotals {
  uint64_t reductions = 0;
  uint64_t calls = 0;
  uint64_t cut = 0;
};

struct ScreenedReductions {
  // With every site that shares a reduction with one of them.
  std::vector<uint32_t> doubted_sites;
  ReductionTotals passed;  // At all other sites.
};

// The screen for extension/features/reductions/findings/check-reductions.ts.
class ReductionScreen {
 public:
  ReductionScreen(Tables tables, const ReductionRequest& request);

  // Does some milliseconds of the work. Returns the share that is done, which is 1 only at the end.
  double Step(const std::deque<reader::ProcessReader>& readers);
  ScreenedReductions Result();

 private:
  struct Entry {
    uint64_t sequence;
    uint64_t id;
    uint32_t communicator;
    uint32_t process;  // In `tables_`.
    uint32_t site;
    uint32_t arrival;
  };
  struct Buffer {
    const Entry* entry;
    reader::Capture capture;
  };
  struct Member {
    const Buffer* input;
    const Buffer* result;
    size_t inputs;  // How many make up its result.
  };
  // Sites that share reductions are joined, as disjoint sets. Only a set's root is doubted or not.
  struct SiteState {
    uint32_t parent;
    bool is_doubted;
    ReductionTotals totals;
  };

  void ListEntries();
  size_t EndOfReduction(size_t begin) const;
  std::vector<Buffer> Load(size_t begin, size_t end);
  void Screen(const Buffer* begin, const Buffer* end);
  std::vector<Member> MembersOf(const Buffer* begin, const Buffer* end) const;
  void Fold(PlainFold& fold, const std::vector<Member>& members);
  const uint8_t* BytesOf(const Buffer& buffer, uint64_t offset, uint64_t size);
  SiteState& RootOf(uint32_t site);

  Tables tables_;
  uint32_t first_arrival_;
  uint32_t last_arrival_;
  std::map<std::pair<uint32_t, uint32_t>, PlainFold> folds_;
  std::vector<SiteState> sites_;
  const std::deque<reader::ProcessReader>* readers_ = nullptr;
  std::vector<Entry> entries_;  // Those of one reduction are adjacent.
  size_t next_ = 0;
  uint64_t bytes_in_step_ = 0;
  std::vector<uint8_t> chunk_;
};

}  // namespace rankscope::screen
