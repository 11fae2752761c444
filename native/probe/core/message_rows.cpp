#include "probe/core/message_rows.h"

#include <cstdio>

namespace rankscope::probe {

format::MessageRow* MessageRows::Add(uint64_t key, const format::MessageRow& row) {
  constexpr size_t kStart = sizeof(format::MessagesFile);
  if (file() == nullptr) {
    constexpr size_t kFirstRows = 56;
    char name[24];
    (void)snprintf(name, sizeof name, "%s%u", format::kMessagesPrefix, thread_);
    if (!mapping_.Create(name, kStart + kFirstRows * sizeof row,
                         kStart + format::kMaxMessageRows * sizeof row))
      return nullptr;
  }
  const uint32_t count = file()->rows;
  if (count == format::kMaxMessageRows) return &rows()[count - 1];
  if (!mapping_.Reserve(kStart + (count + 1) * sizeof row)) return nullptr;
  format::MessageRow** entry = index_.Insert(key);
  if (entry == nullptr) return nullptr;
  *entry = &rows()[count];
  if (count + 1 < format::kMaxMessageRows) **entry = row;
  StoreRelease(file()->rows, count + 1);
  return *entry;
}

}  // namespace rankscope::probe
