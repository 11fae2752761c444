#include "probe/core/budget.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

#include "format/settings.h"
#include "probe/core/node.h"
#include "probe/core/process.h"

namespace rankscope::probe {
namespace {

using format::Claim;

constexpr uint64_t kMinMetadataShare = 256 << 10;
constexpr uint64_t kPartsForDatatypes = 8;

uint64_t limit;
// A private ledger for when the file cannot be mapped. It limits this process only.
format::Ledger own_ledger;
format::Ledger* ledger = &own_ledger;
uint64_t used_at_start;
int launch_size = 1;
bool awaits_host;

void MapLedger(const char* root) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", root, format::kBudgetFile);
  // Growing a file past `ulimit -f` would raise SIGXFSZ in the job.
  rlimit largest_file{};
  if (getrlimit(RLIMIT_FSIZE, &largest_file) == 0 && largest_file.rlim_cur < sizeof *ledger) return;
  const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return;
  const bool has_space =
      lseek(file, 0, SEEK_END) >= off_t{sizeof *ledger} || posix_fallocate(file, 0, sizeof *ledger) == 0;
  void* address =
      has_space ? mmap(nullptr, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  if (address != MAP_FAILED) ledger = static_cast<format::Ledger*>(address);
  close(file);
}

uint64_t Used() { return LoadAcquire(ledger->used.all) + LoadAcquire(ledger->elsewhere.all); }

// A new spool knows nothing of earlier launches until its relay has reached the host.
void AwaitHostUsage() {
  if (!LoadAcquire(awaits_host)) return;
  if (LoadAcquire(ledger->has_host_usage) == 0) AwaitDelivery();
  StoreRelease(awaits_host, false);
  used_at_start = Max(used_at_start, LoadAcquire(ledger->elsewhere.all));
  ShareBudgetAmong(launch_size);
}

}  // namespace

bool JoinBudget(const char* root, bool is_spool) {
  const char* setting = Setting("RANKSCOPE_BUDGET");
  limit = setting == nullptr ? 0 : strtoull(setting, nullptr, 10);
  if (limit == 0) return true;
  MapLedger(root);
  awaits_host = is_spool;
  used_at_start = Used();
  // With one stage of history, so that every process keeps its first calls.
  constexpr uint64_t kBytes = format::kFolderBytes + sizeof(format::StateFile) + format::kStageBytes;
  if (ClaimSpace(kBytes, Claim::kNewProcess)) return true;
  // For a relayed process, the host decides whether to drop it, and counts it if so.
  if (is_spool) OverdrawSpace(kBytes);
  format::AddTo(ledger->unrecorded, 1);
  return is_spool;
}

// The first launch may fill half the budget with history. The shares of later ones fall with the square of
// what is left, so that there is some for any number of them.
void ShareBudgetAmong(int processes) {
  launch_size = Max(processes, 1);
  process.history_share = process.metadata_share = UINT64_MAX;
  if (limit == 0) return;
  using Wide = unsigned __int128;
  const uint64_t room = Max<uint64_t>(1, format::CeilingOf(Claim::kHistory, limit));
  const uint64_t left = room - Min(room, used_at_start);
  process.history_share = static_cast<uint64_t>(Wide{limit / 2} * left / room * left / room) / launch_size;
  process.metadata_share = Max(kMinMetadataShare, limit / 4 / launch_size);
}

bool ClaimSpace(uint64_t bytes, Claim claim) {
  if (limit == 0) return true;
  if (claim < Claim::kNewProcess) AwaitHostUsage();
  return format::TryClaim(*ledger, bytes, format::CeilingOf(claim, limit));
}

void ReleaseSpace(uint64_t bytes) { format::AddTo(ledger->used.all, -static_cast<int64_t>(bytes)); }

void OverdrawSpace(uint64_t bytes) { format::AddTo(ledger->used.all, static_cast<int64_t>(bytes)); }

uint64_t SpaceLeft(Claim claim) {
  if (limit == 0) return INT64_MAX;
  AwaitHostUsage();
  const uint64_t ceiling = format::CeilingOf(claim, limit);
  return ceiling - Min(ceiling, Used());
}

bool ClaimSpaceForMetadata(uint64_t bytes) {
  if (!ClaimSpace(bytes, Claim::kCounts)) return false;
  format::AddTo(ledger->used.metadata, static_cast<int64_t>(bytes));
  return true;
}

bool MetadataFits(uint64_t bytes, uint64_t parts) {
  return limit == 0 ||
         (bytes <= SpaceLeft(Claim::kListing) &&
          LoadAcquire(ledger->used.metadata) + LoadAcquire(ledger->elsewhere.metadata) + bytes <=
              limit / parts);
}

bool ClaimSpaceForDatatype(uint64_t bytes) {
  if (limit != 0 && LoadAcquire(ledger->datatypes) + bytes > limit / kPartsForDatatypes) return false;
  if (!ClaimSpace(bytes, Claim::kListing)) return false;
  format::AddTo(ledger->datatypes, static_cast<int64_t>(bytes));
  return true;
}

void ReleaseSpaceOfDatatype(uint64_t bytes) {
  ReleaseSpace(bytes);
  format::AddTo(ledger->datatypes, -static_cast<int64_t>(bytes));
}

}  // namespace rankscope::probe
