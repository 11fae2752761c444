#include "probe/mpi/footprint.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxRuns = 1024;

int CompareRuns(const void* a, const void* b) {
  const uintptr_t first = static_cast<const Run*>(a)->start;
  const uintptr_t second = static_cast<const Run*>(b)->start;
  return static_cast<int>(first > second) - static_cast<int>(first < second);
}

}  // namespace

Footprint FootprintOf(const Transfer& transfer) {
  if (transfer.size == 0 || !transfer.CanCapture()) return {};
  if (transfer.parts == nullptr && transfer.type->IsDense()) {
    const auto start = reinterpret_cast<uintptr_t>(transfer.address);
    return {1, nullptr, {start, start + transfer.size}};
  }
  int count = 0;
  transfer.ForEachRun(transfer.size, [&count](const void*, uint64_t) { return ++count < kMaxRuns; });
  Footprint footprint{0, Allocate<Run>(count), {UINTPTR_MAX, 0}};
  if (footprint.runs == nullptr) return {};
  transfer.ForEachRun(transfer.size, [&](const void* address, uint64_t length) {
    const auto start = reinterpret_cast<uintptr_t>(address);
    footprint.runs[footprint.size++] = {start, start + length};
    footprint.bounds = {Min(footprint.bounds.start, start), Max(footprint.bounds.end, start + length)};
    return footprint.size < count;
  });
  qsort(footprint.runs, footprint.size, sizeof(Run), CompareRuns);
  return footprint;
}

bool OverlapsItself(const Footprint& footprint) {
  for (int index = 1; index < footprint.size; ++index) {
    if (footprint.runs[index].start < footprint.runs[index - 1].end) return true;
  }
  return false;
}

bool Overlap(const Footprint& a, const Footprint& b) {
  if (a.bounds.end <= b.bounds.start || b.bounds.end <= a.bounds.start) return false;
  for (int left = 0, right = 0; left < a.size && right < b.size;) {
    if (a[left].end <= b[right].start) {
      ++left;
    } else if (b[right].end <= a[left].start) {
      ++right;
    } else {
      return true;
    }
  }
  return false;
}

uint64_t Sum(Thread& thread, const Transfer& transfer, uint64_t size, uint64_t& sum) {
  return transfer.ForEachRun(size, [&](const void* address, uint64_t length) {
    if (!thread.CanRead(address, length)) return false;
    const auto* bytes = static_cast<const uint8_t*>(address);
    uint64_t value = sum;
    for (uint64_t word = 0; length >= sizeof word; length -= sizeof word, bytes += sizeof word) {
      memcpy(&word, bytes, sizeof word);
      value = (value << 7 | value >> 57) + word * kGoldenRatio;
    }
    for (; length > 0; --length) value = Hash(value, *bytes++);
    sum = value;
    return true;
  });
}

}  // namespace rankscope::probe::mpi
