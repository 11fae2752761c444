#include "addon/nodes/batch_budget.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <mutex>
#include <set>

#include "addon/launch/system.h"

namespace rankscope::nodes {

BatchBudget::BatchBudget(const std::string& recording) {
  const launch::Descriptor file(
      open((recording + "/" + format::kBudgetFile).c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  format::Ledger now{};
  if (pread(file.Get(), &now, sizeof now, 0) != sizeof now || now.limit == 0) return;
  if (now.used.all > now.limit) throw std::runtime_error("the disk budget is spent");
  void* address = mmap(nullptr, sizeof now, PROT_READ | PROT_WRITE, MAP_SHARED, file.Get(), 0);
  launch::Checked(address == MAP_FAILED ? -1 : 0, "mmap");
  ledger_ = static_cast<format::Ledger*>(address);
}

BatchBudget::~BatchBudget() {
  if (ledger_ != nullptr) munmap(ledger_, sizeof *ledger_);
}

bool BatchBudget::Admits(const std::string& folder) {
  if (ledger_ == nullptr || access(folder.c_str(), F_OK) == 0) return true;
  static std::mutex mutex;
  static std::set<std::string> rejected;
  const std::lock_guard lock(mutex);
  if (rejected.count(folder) != 0) return false;
  // A copy does not use the staging buffers, so its journals need that much extra. Its files are charged as
  // they arrive.
  constexpr uint64_t kFiles = sizeof(format::StateFile) + sizeof(format::ThreadFile) + format::kStageBytes;
  if (format::TryClaim(
          *ledger_, format::kFolderBytes,
          std::max(kFiles, format::CeilingOf(format::Claim::kNewProcess, ledger_->limit)) - kFiles)) {
    return true;
  }
  rejected.insert(folder);
  format::AddTo(ledger_->unrecorded, 1);
  return false;
}

void BatchBudget::Charge(const std::string& file, int64_t bytes) {
  if (ledger_ == nullptr) return;
  format::AddTo(ledger_->used.all, bytes);
  if (file.rfind(format::kMetadataPrefix, 0) == 0) format::AddTo(ledger_->used.metadata, bytes);
}

}  // namespace rankscope::nodes
