#include "probe/core/sampler.h"

#include "probe/core/rate_limit.h"

namespace rankscope::probe {
namespace {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;

constexpr RateLimit kSite{512 * kKiB, 8 * kMiB};
constexpr RateLimit kWatchedSite{64 * kMiB, 64 * kMiB};
constexpr RateLimit kProcess{4 * kMiB, 64 * kMiB};
// What a process may write before its bytes get dearer.
constexpr RateLimit kCheapBytes{128 * kKiB, 8 * kMiB};
constexpr uint64_t kDebtPerPrice = 512 * kKiB;
// However dear its bytes, a site keeps a call every four seconds, so that its panel stays live.
constexpr uint64_t kMaxPricedCharge = 4 * kSite.bytes_per_second;
constexpr uint64_t kRecordBytes = 256;
constexpr uint64_t kMillisecondsPerLevel = 200;
constexpr uint64_t kMinCharge = 4 * kKiB;
constexpr uint64_t kDefaultCaptureBytes = 64 * kKiB;

// Threads race on this; a lost update only makes the limit a little looser.
RANKSCOPE_RESET_AT_FORK uint64_t process_paid_until;
RANKSCOPE_RESET_AT_FORK uint64_t cheap_bytes_paid_until;

// What a site is charged for writing `bytes`. The price rises with the square of the process's debt, so the
// busy sites settle at an equal share of its rate, however many they are.
uint64_t PriceOf(uint64_t bytes, uint64_t now) {
  const uint64_t paid_until = LoadAcquire(cheap_bytes_paid_until);
  const uint64_t steps = (Max(paid_until, now) - now) / Max<uint64_t>(1, kCheapBytes.TicksFor(kDebtPerPrice));
  const uint64_t price = 1 + Min(steps * steps, kMaxPricedCharge);
  const uint64_t charge = Min(Min(bytes, kMaxPricedCharge) * price, kMaxPricedCharge);
  // Where a higher price would change nothing, more debt would only hold back the other sites.
  if (charge < kMaxPricedCharge || steps == 0)
    StoreRelease(cheap_bytes_paid_until, kCheapBytes.After(paid_until, now, bytes));
  return charge;
}

}  // namespace

uint64_t Sampler::Admit(uint64_t now, uint64_t bytes, uint8_t watched) {
  if (process.full_capture) return UINT64_MAX;
  if (watched != watched_) paid_until_ = 0;
  watched_ = watched;
  ticks_per_level_ = kMillisecondsPerLevel * process.ticks_per_millisecond;
  if (watched != 0) {
    paid_until_ = kWatchedSite.After(paid_until_, now, Max(bytes, kDefaultCaptureBytes));
    return UINT64_MAX;
  }

  const uint64_t process_paid = LoadAcquire(process_paid_until);
  // A large buffer stays whole only if half the burst is left, or the calls after it would be thinned.
  const bool affordable = bytes < process.history_share / 3 &&
                          kSite.After(paid_until_, now, bytes + kSite.burst_bytes / 2) <= now;
  const uint64_t limit = process_paid > now ? kMinCharge : Max(kDefaultCaptureBytes, affordable ? bytes : 0);
  const uint64_t kept = Min(bytes, limit);
  // The site pays as if the process had room, so that a shorter cut does not make it keep more calls.
  const uint64_t wanted = Max(kept, Min(bytes, kDefaultCaptureBytes));
  const uint64_t charge = Max(wanted, PriceOf(Max(wanted, kRecordBytes), now));
  paid_until_ = kSite.After(paid_until_, now, Max(kMinCharge, charge));
  if (process_paid <= now) StoreRelease(process_paid_until, kProcess.After(process_paid, now, kept));
  return limit;
}

}  // namespace rankscope::probe
