#include "probe/mpi/requests.h"

#include "probe/core/metadata.h"
#include "probe/mpi/events.h"
#include "probe/mpi/lifetimes.h"
#include "probe/mpi/thread_level.h"
#include "probe/mpi/unwaited_requests.h"
#include "probe/mpi/waits.h"

namespace rankscope::probe::mpi {

RequestTable request_table;

namespace {

constexpr const char* kPersistentRequest = "persistent request";

Request* unused;
uint32_t slot_count;
MappedFile listing;

format::ListedRequest* ListNewSlot() {
  constexpr size_t kSlot = sizeof(format::ListedRequest);
  if (++slot_count == format::kMaxListedRequests + 1) {
    MetadataRecord("unlisted").Text("what", "pending requests beyond 65,536").Write();
  }
  if (slot_count > format::kMaxListedRequests) return nullptr;
  const bool ready = listing.address() == nullptr
                         ? listing.Create(format::kRequestsFile, kSlot, format::kMaxListedRequests * kSlot)
                         : listing.Reserve(slot_count * kSlot);
  if (!ready || !IsRecording()) return nullptr;
  StoreRelease(process.state->header.request_slots, slot_count);
  return static_cast<format::ListedRequest*>(listing.address()) + slot_count - 1;
}

void Unlink(const Request& request) {
  Request** newest = request_table.newest.Find(request.key);
  Request** link = newest;
  while (*link != &request) link = &(*link)->next;
  *link = request.next;
  if (*newest == nullptr) request_table.newest.Erase(request.key);
}

Request* NewRequest(uint64_t key) {
  const Lock lock(request_table.mutex, library.threads_overlap);
  if (unused == nullptr) {
    unused = Allocate<Request>();
    if (unused == nullptr) return nullptr;
    unused->listed = ListNewSlot();
  }
  Request** newest = request_table.newest.Insert(key);
  if (newest == nullptr) return nullptr;
  Request* request = unused;
  unused = request->next;
  request->key = key;
  request->serial = request_table.clock + 1;
  request->next = *newest;
  StoreRelease(request_table.clock, request->serial);
  return *newest = request;
}

}  // namespace

void SetActive(Request& request, bool active) {
  request.active = active;
  SetMark(request, 0);
  const bool unready = active && SendsPartitions(request.operation);
  if (unready) request.unready = request.operation.partitions;
  format::ListedRequest* listed = request.listed;
  if (listed == nullptr) return;
  if (active) {
    *listed = {request.call, WaitConditionOf(request.operation, 0)};
    if (unready) listed->wait_condition.flags |= format::kUnready;
  } else {
    StoreRelease(listed->start.site, 0);
  }
}

void MarkReady(Thread& thread, Request& request, int partitions) {
  if (!request.active || !SendsPartitions(request.operation)) return;
  const int before = __atomic_fetch_sub(&request.unready, partitions, __ATOMIC_ACQ_REL);
  if (before <= 0 || before > partitions) return;
  const format::Call& call = request.call;
  thread.channels.CountSent(call.communicator, format::kPartitionedRows - call.peer, call.tag, call.site);
  if (format::ListedRequest* listed = request.listed) listed->wait_condition.flags &= ~format::kUnready;
}

bool SetMark(const Request& request, uint64_t call_id) {
  format::ListedRequest* listed = request.listed;
  if (listed == nullptr) return false;
  if (library.threads_overlap && request.active) {
    CheckWaitingThread(__atomic_exchange_n(&listed->wait_condition.call, call_id, __ATOMIC_ACQ_REL));
    return true;
  }
  uint64_t& shared = request_table.shared_mark;
  if (shared != 0 && listed->wait_condition.call == shared) shared = 0;
  listed->wait_condition.call = call_id;
  return true;
}

void TrackRequest(MPI_Request handle, const format::Call& call, const Operation& operation, bool persistent) {
  Request* request = NewRequest(KeyOf(handle));
  if (request == nullptr) return operation.Release();
  request->operation = operation;
  request->call = call;
  request->persistent = persistent;
  request->starts = 0;
  request->sampler = {};
  SetActive(*request, !persistent);
  if (persistent) CountUnfreed(call.site, kPersistentRequest, 1);
  if (library.threads_overlap || request->next == nullptr || IsAlreadyComplete(handle)) return;
  // The handle's last request was ended by a way that the probe does not see.
  EndEvents(format::EndReason::kUnfollowed);
  ForgetRequest(*request->next);
}

void TrackBareRequest(MPI_Request handle, const format::Call& call) {
  if (IsAlreadyComplete(handle)) return AddUnwaitedRequest(call.site, nullptr);
  TrackRequest(handle, call, Operation{}, false);
}

void ChangeHandle(Request& request, MPI_Request handle) {
  const Lock lock(request_table.mutex, library.threads_overlap);
  if (request_table.newest.Insert(KeyOf(handle)) == nullptr) return;
  Unlink(request);
  request.key = KeyOf(handle);
  Request** newest = request_table.newest.Find(request.key);
  request.next = *newest;
  *newest = &request;
}

void ForgetRequest(Request& request) {
  if (request.active && request.operation.receives) NoteUncounted(format::RowKind::kReceived);
  SetActive(request, false);
  if (request.persistent) CountUnfreed(request.call.site, kPersistentRequest, -1);
  request.operation.Release();
  const Lock lock(request_table.mutex, library.threads_overlap);
  Unlink(request);
  request.next = unused;
  unused = &request;
}

}  // namespace rankscope::probe::mpi
