#include "probe/mpi/access_series.h"

#include "probe/core/history.h"
#include "probe/core/rate_limit.h"

namespace rankscope::probe::mpi {
namespace {

using format::AccessRecord;

constexpr int kSlotBits = 12;
constexpr uint32_t kSlots = 1 << kSlotBits;
constexpr uint32_t kWays = 8;
// For accesses that never repeat: 250 records a second, and 8,192 in a burst.
constexpr uint64_t kCharge = 1000;
constexpr RateLimit kRecords{250 * kCharge, 8192 * kCharge};
// A series this long costs less than sampling its accesses would.
constexpr uint32_t kLongSeries = 4096;

uint64_t paid_until;

bool AreAlike(const AccessRecord& a, const AccessRecord& b) {
  return a.displacement == b.displacement && a.common.site == b.common.site &&
         a.common.peer == b.common.peer && a.count == b.count && a.datatype == b.datatype && a.op == b.op &&
         a.access == b.access &&
         (a.common.flags & format::kOwnBuffer) == (b.common.flags & format::kOwnBuffer);
}

uint64_t LastEpochOf(const AccessRecord& series) {
  return series.epoch + uint64_t{series.stride} * (series.repeats - 1);
}

// Whether the series can stand for one more access like its own.
bool Extend(AccessRecord& series, uint64_t epoch) {
  const uint64_t step = epoch - LastEpochOf(series);
  // Only a put conflicts with its like.
  if (step == 0) return series.access != format::Access::kPut;
  if (series.repeats == 1 && step <= UINT32_MAX) series.stride = step;
  if (step != series.stride || series.repeats == UINT32_MAX) return false;
  ++series.repeats;
  return true;
}

void Write(const AccessRecord& series, uint64_t now) {
  if (series.repeats == 0) return;
  if (series.repeats < kLongSeries) {
    if (paid_until > now) return;
    paid_until = kRecords.After(paid_until, now, kCharge);
  }
  KeepRecord(series.common.header);
}

}  // namespace

void AccessSeries::Add(const AccessRecord& access, bool sampled) {
  if (slots_ == nullptr && !sampled) slots_ = Allocate<AccessRecord>(kSlots);
  if (slots_ == nullptr) return;
  const uint64_t key =
      (static_cast<uint64_t>(access.displacement) * 65599 + access.common.peer) * 65599 + access.common.site;
  AccessRecord* ways = slots_ + (Mix(key) >> (64 - kSlotBits)) / kWays * kWays;
  AccessRecord* slot = ways;
  for (AccessRecord* way = ways; way != ways + kWays; ++way) {
    const bool is_own = way->repeats != 0 && AreAlike(*way, access);
    if (is_own && Extend(*way, access.epoch)) return;
    if (is_own || way->repeats == 0 || LastEpochOf(*way) < LastEpochOf(*slot)) slot = way;
    if (is_own || way->repeats == 0) break;
  }
  Write(*slot, access.common.time);
  *slot = access;
  slot->common.kind = format::OneSidedKind::kSeries;
  slot->repeats = 1;
}

void AccessSeries::Finish() {
  const uint64_t now = Ticks();
  for (uint32_t index = 0; slots_ != nullptr && index < kSlots; ++index) Write(slots_[index], now);
  Dispose();
}

void AccessSeries::Dispose() {
  free(slots_);
  slots_ = nullptr;
}

}  // namespace rankscope::probe::mpi
