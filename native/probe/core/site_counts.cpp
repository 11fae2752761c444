#include "probe/core/site_counts.h"

#include <utility>

#include "probe/core/metadata.h"

namespace rankscope::probe {
namespace {

// Listing all sites again takes at most one part in this many of the history.
constexpr uint64_t kHistoryPerListing = 8;

// Sets `later_calls` of the sites of the call's function, and returns the call's site. Null if they are
// unknown.
Site* CountLaterCalls(Thread& thread, const format::Call& call) {
  Site** own = thread.sites_by_id.Find(call.site);
  const uint64_t ordinal = call.id - thread.id_base;
  const uint64_t newest = thread.file->header.calls;
  // A poll that found nothing has overwritten the oldest.
  if (own == nullptr || ordinal > newest || newest - ordinal >= format::kRecentCalls) return nullptr;
  for (uint64_t next = ordinal + 1; next <= newest; ++next) {
    const format::Call& later = thread.file->recent_calls[next % format::kRecentCalls];
    Site** site = later.id > call.id ? thread.sites_by_id.Find(later.site) : nullptr;
    if (site == nullptr || (*site)->function != (*own)->function) continue;
    ++(*site)->later_calls;
    MarkChanged(**site);
  }
  return *own;
}

bool HasNewCount(const Site& site) { return site.calls != site.calls_in_history || site.later_calls != 0; }

// Any segment but the first may be evicted, so each starts the counts afresh.
bool NeedsListing(const RecordWriter& writer, const FunctionSites& function) {
  const uint64_t spacing = kHistoryPerListing * function.size * sizeof(format::SiteCount);
  return function.listed_end == 0 || (function.listed_end <= writer.segment_start() &&
                                      function.listed_end + spacing <= writer.position());
}

void WriteCounts(RecordWriter& writer, FunctionSites& function, const format::Call& call) {
  const bool lists_all = NeedsListing(writer, function);
  Site* const first = lists_all ? function.all : function.changed;
  Site* Site::*const next = lists_all ? &Site::next_of_function : &Site::next_changed;

  format::SiteCountsRecord record{
      {0, format::RecordKind::kSiteCounts, 0}, call.id, function.id, static_cast<uint16_t>(call.site), 0};
  for (const Site* site = first; site != nullptr; site = site->*next)
    record.header.blocks += lists_all || HasNewCount(*site) ? 1 : 0;
  record.header.size = sizeof record + record.header.blocks * sizeof(format::SiteCount);
  record.lists_all = lists_all ? 1 : 0;
  writer.Reserve(record.header.size);
  if (lists_all) function.listed_end = writer.position() + 1;
  writer.Append(&record, sizeof record);
  for (Site* site = first; site != nullptr; site = site->*next) {
    if (!lists_all && !HasNewCount(*site)) continue;
    const format::SiteCount count{site->id, std::exchange(site->later_calls, 0), site->calls};
    writer.Append(&count, sizeof count);
    site->calls_in_history = site->calls;
  }

  for (Site** link = &function.changed; *link != nullptr;) {
    Site& site = **link;
    site.is_changed = site.fast_paths > 0;
    if (site.is_changed) {
      link = &site.next_changed;
    } else {
      *link = site.next_changed;
    }
  }
}

}  // namespace

void KeepSiteCounts(Thread& thread, const format::Call& call) {
  const Site* own = CountLaterCalls(thread, call);
  if (own == nullptr) return;
  RecordWriter writer;
  WriteCounts(writer, *own->function, call);
}

bool KeepOtherCounts(RecordWriter& writer, Site& site, const format::Call& call) {
  bool is_alone = !NeedsListing(writer, *site.function);
  for (const Site* other = site.function->changed; is_alone && other != nullptr; other = other->next_changed)
    is_alone = other == &site || !HasNewCount(*other);
  if (is_alone) {
    site.calls_in_history = site.calls;
  } else {
    WriteCounts(writer, *site.function, call);
  }
  return is_alone;
}

void WriteSiteCountsMetadata(Thread& thread, const format::Call& call) {
  const Site* own = CountLaterCalls(thread, call);
  if (own == nullptr) return;
  MetadataRecord metadata("site.counts");
  metadata.Number("thread", static_cast<int64_t>(thread.id_base >> format::kOrdinalBits))
      .Number("call", static_cast<int64_t>(call.id))
      .Number("site", call.site)
      .BeginList("counts");
  for (Site* site = own->function->all; site != nullptr; site = site->next_of_function) {
    if (site->calls == site->calls_in_metadata && site->later_calls == 0) continue;
    site->calls_in_metadata = site->calls;
    metadata.BeginList(nullptr)
        .Number(nullptr, site->id)
        .Number(nullptr, static_cast<int64_t>(site->calls))
        .Number(nullptr, std::exchange(site->later_calls, 0))
        .EndList();
  }
  metadata.EndList().Write();
}

}  // namespace rankscope::probe
