#include "probe/core/channels.h"

#include <cstdio>

namespace rankscope::probe {

format::Channel& Channels::Add(uint32_t communicator, int32_t peer, int32_t tag) {
  // Half of the rows are reserved for per-peer totals, so that counts stay exact with too many communicators.
  if (*rows_ >= format::kMaxChannels / 2 && communicator != 0) return Find(0, peer, tag);
  static format::Channel dummy;
  if (*rows_ == format::kMaxChannels) return dummy;

  constexpr size_t kRow = sizeof(format::Channel);
  char name[24];
  (void)snprintf(name, sizeof name, "%s%u", format::kChannelsPrefix, thread_);
  const bool ready = mapping_.address() == nullptr ? mapping_.Create(name, kRow, format::kMaxChannels * kRow)
                                                   : mapping_.Reserve((*rows_ + 1) * kRow);
  format::Channel** entry = ready ? index_.Insert(KeyOf(communicator, peer, tag)) : nullptr;
  if (entry == nullptr) return dummy;
  *entry = static_cast<format::Channel*>(mapping_.address()) + *rows_;
  **entry = {communicator, peer, tag, 0, 0, 0, 0};
  StoreRelease(*rows_, *rows_ + 1);
  return **entry;
}

}  // namespace rankscope::probe
