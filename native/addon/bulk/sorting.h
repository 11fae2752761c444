#pragma once

// Sorts rows by a field in linear time and in place, since a second array would double the host's memory.

#include <array>
#include <numeric>
#include <utility>

#include "addon/bulk/field.h"

namespace rankscope::bulk {

template <class T>
using SortKey = std::conditional_t<sizeof(T) <= sizeof(uint64_t), uint64_t, Bits>;

// An unsigned number that sorts as the value should. NaN comes last in both directions.
template <class T>
SortKey<T> SortKeyOf(T value, bool descending) {
  using Key = SortKey<T>;
  constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
  Key key = 0;
  if constexpr (std::is_integral_v<T>) {
    key = static_cast<Key>(value) ^ (std::is_signed_v<T> ? kSign : 0);
  } else {
    if (IsNan(value)) return ~Key{0};
    // Adding zero makes the two zeros equal.
    const std::conditional_t<sizeof(Key) == sizeof(double), double, Quad> widened = value + T{0};
    key = internal::Reinterpret<Key>(&widened);
    key = (key & kSign) != 0 ? ~key : key | kSign;
  }
  return descending ? ~key : key;
}

// Equal keys keep the order of their rows.
template <class Key>
struct __attribute__((packed, aligned(4))) SortEntry {
  static constexpr size_t kDigits = sizeof(Key) + sizeof(uint32_t);

  Key key;
  uint32_t row;

  bool operator<(const SortEntry& other) const {
    return key != other.key ? key < other.key : row < other.row;
  }

  // From the most significant.
  uint8_t Digit(size_t index) const {
    return static_cast<uint8_t>(index < sizeof(Key) ? key >> 8 * (sizeof(Key) - 1 - index)
                                                    : row >> 8 * (kDigits - 1 - index));
  }
};

// The entries are distinct, and agree in the digits before `digit`.
template <class Entry>
void RadixSort(Entry* entries, size_t count, size_t digit = 0) {  // NOLINT(misc-no-recursion): kDigits deep.
  constexpr size_t kFewEntries = 48;
  if (count <= kFewEntries) return std::sort(entries, entries + count);
  std::array<uint32_t, 256> sizes{};
  for (size_t index = 0; index < count; ++index) ++sizes[entries[index].Digit(digit)];
  if (sizes[entries[0].Digit(digit)] == count) return RadixSort(entries, count, digit + 1);

  std::array<uint32_t, 256> ends{};
  std::array<uint32_t, 256> next{};
  std::partial_sum(sizes.begin(), sizes.end(), ends.begin());
  std::copy(ends.begin(), ends.end() - 1, next.begin() + 1);
  // Each swap settles one entry. Sweeping, unlike following a cycle, lets the cache misses overlap.
  while (next != ends) {
    for (size_t bucket = 0; bucket < ends.size(); ++bucket) {
      for (uint32_t index = next[bucket]; index < ends[bucket]; ++index) {
        std::swap(entries[index], entries[next[entries[index].Digit(digit)]++]);
      }
    }
  }
  for (size_t bucket = 0; bucket < ends.size(); ++bucket) {
    if (sizes[bucket] > 1) RadixSort(entries + ends[bucket] - sizes[bucket], sizes[bucket], digit + 1);
  }
}

}  // namespace rankscope::bulk
