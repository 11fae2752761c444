#pragma once

// Searches what each call sends, kept or not, until its site has sent a NaN. The site's first NaN and first
// infinity are recorded. Small messages are all searched. The others are searched as far as an allowance
// goes, and those that are passed over are counted, so that the host knows how far its answer holds.

#include "probe/mpi/reduction_screen.h"

namespace rankscope::probe::mpi {

// Up to this size, every message that is one run of floats is searched.
constexpr uint64_t kSmallRunBytes = uint64_t{8} * 1024;

// By site: the Contents that need no more looking at.
extern uint8_t settled_contents[format::kMaxSites];

uint64_t SearchMessage(Thread& thread, const format::Call& call, const Operation& operation);

// `operation.send` is measured. Returns how many of its bytes to keep for what they hold, or 0.
RANKSCOPE_INLINE uint64_t ScreenMessage(Thread& thread, const format::Call& call,
                                        const Operation& operation) {
  const Transfer& send = operation.send;
  const Lanes* lanes = send.division.peers == nullptr ? LoadAcquire(send.type->dense_lanes) : nullptr;
  if (lanes != nullptr && send.size <= kSmallRunBytes && LoadAcquire(settled_contents[call.site]) == 0 &&
      thread.CanRead(send.address, send.size) && MarksOf(*lanes, send.address, send.size) == 0)
    return 0;
  const int needless = LoadAcquire(send.type->absent_contents) | LoadAcquire(settled_contents[call.site]);
  if (needless == kAnyContents && send.division.types == nullptr) return 0;
  return SearchMessage(thread, call, operation);
}

// What a fast path has to test in a dense send buffer. Null for nothing.
const Lanes* LanesOfMessage(uint32_t site, const Transfer& send);

// Whether those tests are all that its calls need.
bool CanScreenOnFastPath(Thread& thread, uint32_t site, const Transfer& send);

}  // namespace rankscope::probe::mpi
