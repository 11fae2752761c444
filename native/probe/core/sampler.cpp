#include "probe/core/sampler.h"

#include "probe/core/rate_limit.h"

namespace rankscope::probe {
namespace {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;

constexpr RateLimit kSite{512 * kKiB, 8 * kMiB};
constexpr RateLimit kWatchedSite{64 * kMiB, 64 * kMiB};
constexpr RateLimit kProcess{4 * kMiB, 64 * kMiB};
constexpr uint64_t kMillisecondsPerLevel = 200;
constexpr uint64_t kMinCharge = 4 * kKiB;
constexpr uint64_t kDefaultCaptureBytes = 64 * kKiB;

// Threads race on this; a lost update only makes the limit a little looser.
RANKSCOPE_RESET_AT_FORK uint64_t process_paid_until;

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
  paid_until_ = kSite.After(paid_until_, now, Max(kMinCharge, Max(kept, Min(bytes, kDefaultCaptureBytes))));
  if (process_paid <= now) StoreRelease(process_paid_until, kProcess.After(process_paid, now, kept));
  return limit;
}

}  // namespace rankscope::probe
