#pragma once

// Finds the line of an instruction in the three formats that CPython has had. Each function takes the code's
// first line and the instruction's offset in bytes, and returns 0 for an instruction that has no line.

#include "python/text.h"

namespace rankscope::python {

// 3.9: pairs of how far the offset and the line have moved since the last pair.
template <class Bytes>
int LineInDeltas(Bytes& table, int line, int offset) {
  for (int start = 0; table.HasMore();) {
    start += table.Take();
    if (start > offset) break;
    line += static_cast<int8_t>(table.Take());
  }
  return line;
}

// 3.10: pairs of a range's length and how far its line has moved.
template <class Bytes>
int LineInRanges(Bytes& table, int line, int offset) {
  constexpr int kNoLine = -128;
  for (int end = 0; table.HasMore();) {
    end += table.Take();
    const int delta = (table.Take() ^ 0x80) - 0x80;
    if (delta != kNoLine) line += delta;
    if (end > offset) return delta == kNoLine ? 0 : line;
  }
  return 0;
}

// Six bits a byte, the lowest first, with the sign in the very lowest.
template <class Bytes>
int TakeSignedVarint(Bytes& table) {
  uint32_t value = 0;
  for (int shift = 0; shift < 32; shift += 6) {
    const uint8_t byte = table.Take();
    value |= (byte & 63U) << shift;
    if ((byte & 64) == 0) break;
  }
  return static_cast<int>(value >> 1) * ((value & 1) != 0 ? -1 : 1);
}

// From 3.11 on: entries whose first byte alone has its top bit set, and gives their form and length.
template <class Bytes>
int LineInLocations(Bytes& table, int64_t line, int offset) {
  enum Form { kSameLine = 10, kTwoLinesOn = 12, kNoColumns = 13, kLong = 14, kNoLine = 15 };
  for (int end = 0; table.HasMore();) {
    const uint8_t first = table.Take();
    const int form = first >> 3 & 15;
    end += 2 * ((first & 7) + 1);
    if (form >= kSameLine && form <= kTwoLinesOn) line += form - kSameLine;
    if (form == kNoColumns || form == kLong) line += TakeSignedVarint(table);
    if (end > offset) return form == kNoLine ? 0 : static_cast<int>(line);
    while (table.HasMore() && table.Peek() < 0x80) table.Take();
  }
  return 0;
}

template <class Memory>
int LineAt(Memory& memory, const Layout& layout, uintptr_t code, int offset) {
  constexpr uint32_t kMaxTableBytes = 1 << 23;
  const int first = Load<int>(memory, code + layout.code.firstlineno);
  if (offset < 0) return first;
  const uintptr_t bytes = Load(memory, code + layout.code.linetable);
  const uintptr_t size = Load(memory, bytes + kObjectSize);
  ByteStream table(memory, bytes + kBytesData, size < kMaxTableBytes ? size : kMaxTableBytes);
  const int line = layout.minor == 9    ? LineInDeltas(table, first, offset)
                   : layout.minor == 10 ? LineInRanges(table, first, offset)
                                        : LineInLocations(table, first, offset);
  return line < 0 ? 0 : line;
}

}  // namespace rankscope::python
