#pragma once

// How all processes of a recording share its disk budget. extension/recording/budget.ts is the host's side.

#include <cerrno>
#include <cstdint>

#include "format/recording.h"

namespace rankscope::format {

constexpr const char* kBudgetFile = "budget";
// Holds the blocks of large datatypes, one file for each distinct list.
constexpr const char* kDatatypesFolder = "datatypes";
// The `stop_errno` of a process whose counts no longer fitted.
constexpr int kOverBudget = E2BIG;
// A process's folder, and the last blocks of its files.
constexpr uint64_t kFolderBytes = 32768;

// In bytes.
struct Usage {
  uint64_t all;
  uint64_t metadata;
};

// The budget file. Each writer maps it, and claims space there before it writes.
struct Ledger {
  uint64_t limit;
  Usage used;
  uint64_t datatypes;   // Bytes in the datatypes folder.
  uint64_t unrecorded;  // Processes for which there was no room.
  // In a spool, the relay sets these: the space that the rest of the recording uses, and whether the host has
  // reported it yet.
  Usage elsewhere;
  uint64_t has_host_usage;
};

// The purpose of a claim. Its value is how many 32nds of the budget may be in use for it to succeed, so
// history is refused first and the counts of running processes last. The remainder is for the files that the
// host writes.
enum class Claim : uint64_t { kHistory = 24, kListing = 26, kNewProcess = 29, kCounts = 30 };

constexpr uint64_t CeilingOf(Claim claim, uint64_t limit) {
  return limit * static_cast<uint64_t>(claim) / 32;
}

inline bool TryClaim(Ledger& ledger, uint64_t bytes, uint64_t ceiling) {
  const uint64_t elsewhere = __atomic_load_n(&ledger.elsewhere.all, __ATOMIC_RELAXED);
  uint64_t used = __atomic_load_n(&ledger.used.all, __ATOMIC_RELAXED);
  while (used + elsewhere + bytes <= ceiling) {
    if (__atomic_compare_exchange_n(&ledger.used.all, &used, used + bytes, true, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
      return true;
    }
  }
  return false;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
inline void AddTo(uint64_t& field, int64_t amount) { __atomic_add_fetch(&field, amount, __ATOMIC_RELAXED); }

static_assert(sizeof(Ledger) == 64);

}  // namespace rankscope::format
