#include "probe/core/buffer_contents.h"

#include "probe/core/valgrind.h"

namespace rankscope::probe {
namespace {

constexpr uint64_t kFirstCalls = 4;
constexpr uint64_t kBytesOfFirstCalls = 64 << 10;
constexpr uint64_t kBytesOfLaterCalls = 2 << 10;

// Not with memcpy or memcmp, which a sanitizer checks: a receive may name more bytes than will arrive.
template <class T>
T Load(uintptr_t address) {
  using Unaligned __attribute__((aligned(1), may_alias)) = T;
  return *reinterpret_cast<const volatile Unaligned*>(address);
}

}  // namespace

bool AddToChecksum(Thread& thread, uintptr_t start, uint64_t size, uint64_t& sum) {
  if (!thread.CanRead(reinterpret_cast<const void*>(start), size)) return false;
  uint64_t value = sum;
  for (; size >= sizeof value; size -= sizeof value, start += sizeof value)
    value = (value << 7 | value >> 57) + Load<uint64_t>(start) * kGoldenRatio;
  for (; size > 0; --size) value = Hash(value, Load<uint8_t>(start++));
  sum = value;
  return true;
}

void ArrivalWatch::Begin(Thread& thread, const format::Call& call, uintptr_t start, uint64_t size) {
  if (is_under_valgrind) return;
  stripes_ = {start, size, call.number <= kFirstCalls ? kBytesOfFirstCalls : kBytesOfLaterCalls};
  seen_ = Allocate<uint8_t>(2 * stripes_.bytes());
  written_at_ = kNone;
  looks_ = 0;
  Look(thread);
}

void ArrivalWatch::Look(Thread& thread) {
  if (seen_ == nullptr) return;
  const bool is_first = looks_++ == 0;
  uint8_t* seen = seen_;
  const auto compare = [&](uintptr_t address, uint64_t now, size_t size) {
    uint8_t* changed = seen + stripes_.bytes();
    for (size_t index = 0; index < size; ++index, now >>= 8) {
      if (seen[index] == static_cast<uint8_t>(now)) continue;
      if (changed[index] != 0) written_at_ = Min(written_at_, address + index - stripes_.start());
      seen[index] = static_cast<uint8_t>(now);
      changed[index] = is_first ? 0 : 1;
    }
  };
  const bool is_readable = stripes_.ForEach([&](uintptr_t address, uint64_t size) {
    if (!thread.CanRead(reinterpret_cast<const void*>(address), size)) return false;
    for (; size >= sizeof(uint64_t);
         size -= sizeof(uint64_t), address += sizeof(uint64_t), seen += sizeof(uint64_t)) {
      const auto now = Load<uint64_t>(address);
      if (is_first) memcpy(seen, &now, sizeof now);
      if (memcmp(seen, &now, sizeof now) != 0) compare(address, now, sizeof now);
    }
    for (; size > 0; --size, ++address, ++seen) compare(address, Load<uint8_t>(address), 1);
    return true;
  });
  if (!is_readable) End();
}

void ArrivalWatch::End() {
  if (seen_ != nullptr) free(seen_);
  seen_ = nullptr;
}

}  // namespace rankscope::probe
