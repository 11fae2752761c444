#include "probe/mpi/awaited_requests.h"

#include <algorithm>
#include <utility>

namespace rankscope::probe::mpi {
namespace {

constexpr int kChunk = 64;
// With more, marking all afresh is quicker.
constexpr int kMaxChangedChunks = 16;

// The handles that have the mark `request_table.shared_mark`, with null handles up to `capacity`.
MPI_Request* marked;
int marked_count;
int capacity;
// A wait is using them, so one in its callback must not.
bool is_lent;

// Returns whether the host can see all that the handle stands for.
bool Mark(MPI_Request handle, uint64_t clock, uint64_t mark) {
  if (handle == library.request_null) return true;
  const Request* request = FindRequest(handle, clock);
  return request != nullptr ? SetMark(*request, mark) : IsAlreadyComplete(handle);
}

bool MarkEach(const MPI_Request* handles, int count, uint64_t clock, uint64_t mark) {
  bool all_listed = true;
  for (int index = 0; index < count; ++index) all_listed &= Mark(handles[index], clock, mark);
  return all_listed;
}

void ShareMark(const MPI_Request* handles, int count, uint64_t mark) {
  if (count > capacity) {
    free(static_cast<void*>(marked));
    marked = Allocate<MPI_Request>(size_t{2} * count);
    capacity = marked_count = marked == nullptr ? 0 : 2 * count;
    if (marked == nullptr) return;
  }
  std::fill(std::copy_n(handles, count, marked), marked + Max(count, marked_count), library.request_null);
  marked_count = count;
  request_table.shared_mark = mark;
}

// Moves the shared mark to `handles`. False if that is not worth it, or the host cannot see them all.
bool UpdateSharedMark(const MPI_Request* handles, int count, uint64_t clock) {
  if (count > capacity) return false;
  if (count == marked_count && std::equal(handles, handles + count, marked)) return true;
  int changed[kMaxChangedChunks];
  int changes = 0;
  const int end = Max(count, marked_count);
  for (int start = 0; start < end; start += kChunk) {
    const int length = Min(kChunk, end - start);
    if (start + length <= count && std::equal(handles + start, handles + start + length, marked + start))
      continue;
    if (changes == kMaxChangedChunks) return false;
    changed[changes++] = start;
  }
  const auto for_each_change = [&](auto visit) {
    for (const int* start = changed; start != changed + changes; ++start) {
      for (int index = *start; index < Min(*start + kChunk, end); ++index) {
        MPI_Request handle = index < count ? handles[index] : library.request_null;
        if (handle != marked[index]) visit(marked[index], handle);
      }
    }
  };
  const uint64_t mark = std::exchange(request_table.shared_mark, 0);
  bool all_listed = true;
  // All old ones first, since a request may only have moved.
  for_each_change([&](MPI_Request old, MPI_Request) { Mark(old, clock, 0); });
  for_each_change(
      [&](MPI_Request& old, MPI_Request handle) { all_listed &= Mark(old = handle, clock, mark); });
  marked_count = count;
  if (all_listed) request_table.shared_mark = mark;
  return all_listed;
}

}  // namespace

const MPI_Request* MarkAwaited(const CallScope& scope, const MPI_Request* handles, int count, uint64_t clock,
                               bool for_all) {
  const uint64_t id = scope.call().id;
  const uint64_t shared = request_table.shared_mark;
  const bool may_share = !for_all && count >= kChunk && !library.threads_overlap && !is_lent;
  format::WaitCondition& wait_condition = scope.thread().file->header.wait_condition;
  wait_condition.flags = 0;
  wait_condition.detail = 0;
  const bool shares =
      may_share && shared != 0 && id - shared <= UINT32_MAX && UpdateSharedMark(handles, count, clock);
  if (shares) {
    is_lent = true;
    wait_condition.detail = id - shared;
  } else if (!MarkEach(handles, count, clock, id)) {
    wait_condition.flags = format::kUnlisted;
  } else if (may_share) {
    ShareMark(handles, count, id);
  }
  StoreRelease(wait_condition.call, id);
  return shares ? marked : nullptr;
}

void ReleaseAwaited() { is_lent = false; }

void UnmarkAwaited(const Request& request, int index) {
  if (request_table.shared_mark == 0 || index >= marked_count || KeyOf(marked[index]) != request.key) return;
  const uint64_t mark = request_table.shared_mark;
  SetMark(request, 0);
  marked[index] = library.request_null;
  request_table.shared_mark = mark;
}

}  // namespace rankscope::probe::mpi
