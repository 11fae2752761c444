#include "probe/mpi/message_screen.h"

#include "probe/core/metadata.h"
#include "probe/core/rate_limit.h"
#include "probe/mpi/float_search.h"

namespace rankscope::probe::mpi {

uint8_t settled_contents[format::kMaxSites];

namespace {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;

// Up to this size, every message is searched.
constexpr uint64_t kSmallBytes = 256;

// In units of FloatSearch::cost. The process's is about 0.4% of its time. A site has a little of its own, so
// that a busier one cannot starve it.
constexpr RateLimit kProcessAllowance{96 * kMiB, 512 * kMiB};
constexpr RateLimit kSiteAllowance{2 * kMiB, 16 * kMiB};

constexpr uint64_t kLeastKeptBytes = 64 * kKiB;
constexpr uint64_t kKeptWholeBytes = 8 * kMiB;

// The messages of one site that went unsearched for one reason.
struct Unsearched {
  uint64_t count;
  uint64_t written;
  // Of the first.
  uint64_t number;
  int64_t unix_microseconds;
};

enum Reason : uint8_t { kSampled, kUnreadable, kUntyped, kReasons };
constexpr const char* kReasonNames[] = {"sampled", "unreadable", "untyped"};

struct SiteSearch {
  uint64_t paid_until;
  // The number of the first call to go unsearched since a message that is not small was last searched, or 0.
  uint64_t unsearched_from;
  Unsearched unsearched[kReasons];
};

Mutex mutex;
SiteSearch* searches[format::kMaxSites];
bool sent_infinity[format::kMaxSites];
bool any_search;
uint64_t process_paid_until;
uint64_t kept_bytes;

// Needs the lock. Null without memory.
SiteSearch* SearchAt(uint32_t site) {
  if (searches[site] == nullptr) searches[site] = Allocate<SiteSearch>();
  any_search = true;
  return searches[site];
}

void WriteUnsearched(uint32_t site, int reason) {
  Unsearched& unsearched = searches[site]->unsearched[reason];
  unsearched.written = unsearched.count;
  MetadataRecord("message.unsearched")
      .Number("site", site)
      .Text("reason", kReasonNames[reason])
      .Number("messages", static_cast<int64_t>(unsearched.count))
      .Number("callNumber", static_cast<int64_t>(unsearched.number))
      .Number("unixMicroseconds", unsearched.unix_microseconds)
      .Write();
}

void WriteNewCounts(uint32_t site) {
  for (int reason = 0; searches[site] != nullptr && reason < kReasons; ++reason) {
    const Unsearched& unsearched = searches[site]->unsearched[reason];
    if (unsearched.count != unsearched.written) WriteUnsearched(site, reason);
  }
}

// While the job runs a count is written each time it doubles.
__attribute__((destructor)) void WriteFinalCounts() {
  if (!any_search || !IsRecording()) return;
  const Lock lock(mutex);
  for (uint32_t site = 0; site < format::kMaxSites; ++site) WriteNewCounts(site);
}

// Needs the lock.
void CountUnsearched(const format::Call& call, Reason reason) {
  SiteSearch* site = SearchAt(call.site);
  if (site == nullptr) return;
  Unsearched& unsearched = site->unsearched[reason];
  if (unsearched.count == 0) unsearched = {0, 0, call.number, UnixMicroseconds()};
  if (++unsearched.count >= 2 * unsearched.written) WriteUnsearched(call.site, reason);
  if (reason != kUntyped && site->unsearched_from == 0) site->unsearched_from = call.number;
}

bool IsSmall(uint32_t site, const Transfer& send) {
  // A program may make a datatype for each message, and reading it takes longer than the message.
  if (!LoadAcquire(send.type->has_read_map)) return false;
  // An infinity leaves a mark, and makes the search for a NaN many times slower.
  const bool is_quick = send.type->dense_lanes != nullptr && send.division.types == nullptr &&
                        !LoadAcquire(sent_infinity[site]);
  return send.size <= (is_quick ? kSmallRunBytes : kSmallBytes);
}

// Counts the message as unsearched if neither allowance has room.
bool HasAllowance(const format::Call& call) {
  const Lock lock(mutex, library.threads_overlap);
  const SiteSearch* site = SearchAt(call.site);
  if (site == nullptr) return false;
  if (Min(site->paid_until, process_paid_until) <= call.begin) return true;
  CountUnsearched(call, kSampled);
  return false;
}

// Needs the lock.
void Charge(SiteSearch& site, uint64_t now, uint64_t cost) {
  if (process_paid_until <= now) {
    process_paid_until = kProcessAllowance.After(process_paid_until, now, cost);
  } else {
    site.paid_until = kSiteAllowance.After(site.paid_until, now, cost);
  }
}

// Needs the lock. Returns how many bytes of the message to keep.
uint64_t Report(Thread& thread, const format::Call& call, const Transfer& send, const char* value,
                const FloatPlace& place) {
  const int64_t now = UnixMicroseconds();
  place.type->Describe();
  WriteNewCounts(call.site);
  WriteSiteCountsMetadata(thread, call);
  const SiteSearch* site = searches[call.site];
  MetadataRecord("message.non-finite")
      .Number("site", call.site)
      .Text("value", value)
      .Number("call", static_cast<int64_t>(call.id))
      .Number("callNumber", static_cast<int64_t>(call.number))
      .Number("unixMicroseconds", now)
      .Number("peer", send.division.peers != nullptr ? place.peer
                      : call.sequence != 0           ? format::kNoPeer
                                                     : call.peer)
      .Number("offset", static_cast<int64_t>(place.offset))
      .Number("element", place.element)
      .Number("byte", place.byte)
      .Number("datatype", place.type->metadata_id)
      .Number("unsearchedFrom", site == nullptr ? 0 : static_cast<int64_t>(site->unsearched_from))
      .Write();
  const uint64_t wanted = Min(send.size, Max(kKeptWholeBytes, place.offset + place.type->size));
  const uint64_t room = process.history_share / 3 - Min(process.history_share / 3, kept_bytes);
  const uint64_t limit = Max(kLeastKeptBytes, Min(wanted, room));
  kept_bytes += Min(limit, send.size);
  return limit;
}

// Returns whether the site had not settled these contents yet.
bool Settle(uint32_t site, Contents contents) {
  return (__atomic_fetch_or(&settled_contents[site], contents, __ATOMIC_RELAXED) & contents) == 0;
}

// Beside typed floats, bytes are text or padding.
void NotePlainBytes(const format::Call& call, uint8_t contents) {
  if (contents != kPlainBytes || (LoadAcquire(settled_contents[call.site]) & kPlainBytes) != 0) return;
  const Lock lock(mutex, library.threads_overlap);
  if (Settle(call.site, kPlainBytes)) CountUnsearched(call, kUntyped);
}

}  // namespace

uint64_t SearchMessage(Thread& thread, const format::Call& call, const Operation& operation) {
  const Transfer& send = operation.send;
  if (send.size == 0 || (LoadAcquire(settled_contents[call.site]) & kFloats) != 0) return 0;
  if (send.division.types == nullptr && (LoadAcquire(send.type->absent_contents) & kFloats) != 0) {
    NotePlainBytes(call, kAnyContents & ~send.type->absent_contents);
    return 0;
  }
  const bool is_small = IsSmall(call.site, send);
  const bool is_free = is_small || process.full_capture || operation.capture_limit >= send.size;
  if (!is_free && !HasAllowance(call)) return 0;

  const FloatSearch found = SearchFloats(thread, operation, !LoadAcquire(sent_infinity[call.site]));
  NotePlainBytes(call, found.contents);
  if (is_small && !found.unreadable && found.nan.type == nullptr && found.infinity.type == nullptr) return 0;

  const Lock lock(mutex, library.threads_overlap);
  uint64_t limit = 0;
  if (found.infinity.type != nullptr &&
      !__atomic_exchange_n(&sent_infinity[call.site], true, __ATOMIC_RELAXED))
    limit = Report(thread, call, send, "infinity", found.infinity);
  if (found.nan.type != nullptr && Settle(call.site, kFloats))
    limit = Max(limit, Report(thread, call, send, "nan", found.nan));
  if (found.unreadable) CountUnsearched(call, kUnreadable);
  if (SiteSearch* site = searches[call.site]) {
    if (!is_free) Charge(*site, call.begin, found.cost);
    if (!is_small && !found.unreadable) site->unsearched_from = 0;
  }
  return limit;
}

const Lanes* LanesOfMessage(uint32_t site, const Transfer& send) {
  return send.used && (LoadAcquire(settled_contents[site]) & kFloats) == 0 ? send.type->dense_lanes : nullptr;
}

bool CanScreenOnFastPath(Thread& thread, uint32_t site, const Transfer& send) {
  if (!send.used || ((send.type->absent_contents | LoadAcquire(settled_contents[site])) & kFloats) != 0)
    return true;
  return send.type->dense_lanes != nullptr && send.size <= kSmallRunBytes &&
         thread.CanRead(send.address, send.size);
}

}  // namespace rankscope::probe::mpi
