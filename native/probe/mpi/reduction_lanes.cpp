#include "probe/mpi/reduction_lanes.h"

#include <initializer_list>

namespace rankscope::probe::mpi {
namespace {

using Vector = uint64_t __attribute__((vector_size(16)));

constexpr uint8_t kExtendedWidth = 10;

// Sets `bits` in the number that begins at each `stride`, counting from its last byte down.
constexpr void Repeat(uint64_t (&mask)[2], int width, int stride, uint64_t bits) {
  for (int start = 0; start < 16; start += stride) {
    const int end = 8 * (start + width);
    mask[(end - 1) / 64] |= bits >> (63 - (end - 1) % 64);
  }
}

constexpr uint64_t TopBits(int count) { return ~uint64_t{0} << (64 - count); }

constexpr Lanes Floats(uint8_t width, uint8_t stride, int exponent_bits) {
  Lanes lanes{{}, {}, {}, width, stride, true};
  Repeat(lanes.sign, width, stride, TopBits(1));
  Repeat(lanes.upper, width, stride, TopBits(exponent_bits) >> 1);
  Repeat(lanes.carry, width, stride, TopBits(1) >> exponent_bits);
  return lanes;
}

constexpr Lanes Integers(uint8_t width) {
  Lanes lanes{{}, {}, {}, width, width, false};
  Repeat(lanes.sign, width, width, TopBits(1));
  Repeat(lanes.upper, width, width, TopBits(4 * width));
  return lanes;
}

bool Mentions(const TypeMap& map, std::initializer_list<const char*> words) {
  for (const char* word : words) {
    if (strstr(map.name, word) != nullptr) return true;
  }
  return false;
}

struct Numeral {
  int64_t width;  // 0 for a type that is not screened.
  int64_t stride;
  bool floating;

  bool operator==(const Numeral& other) const {
    return width == other.width && stride == other.stride && floating == other.floating;
  }
};

Numeral NumeralOf(const TypeMap& map) {
  if (map.combiner == nullptr && map.block_count > 0) {
    const Numeral value = NumeralOf(*map.blocks[0].type);
    return value.floating ? Numeral{value.width, map.extent, true} : Numeral{};
  }
  if (map.combiner == nullptr) {
    const int64_t part = Mentions(map, {"COMPLEX"}) ? map.size / 2 : map.size;
    if (Mentions(map, {"LONG_DOUBLE"})) return {kExtendedWidth, part, true};
    return {part, part, Mentions(map, {"FLOAT", "DOUBLE", "REAL", "COMPLEX"})};
  }
  if (!map.dense || map.extent != map.size || map.block_count == 0) return {};
  const Numeral first = NumeralOf(*map.blocks[0].type);
  for (int64_t index = 1; index < map.block_count; ++index) {
    if (!(NumeralOf(*map.blocks[index].type) == first)) return {};
  }
  return first;
}

}  // namespace

// With a stride of twice the width or more, an index follows each value.
constexpr Lanes kLanes[] = {
    Floats(2, 2, 5),
    Floats(4, 4, 8),
    Floats(4, 8, 8),
    Floats(8, 8, 11),
    Floats(8, 16, 11),
    Floats(kExtendedWidth, 16, 15),
    Floats(kExtendedWidth, 32, 15),
    Floats(16, 16, 15),
    Integers(1),
    Integers(2),
    Integers(4),
    Integers(8),
};

uint64_t screenings[256];

uint64_t PlanScreening(const Datatype& type, const Operator& op) {
  const bool user = op.name == nullptr;
  const bool arithmetic = !user && (strcmp(op.name, "MPI_SUM") == 0 || strcmp(op.name, "MPI_PROD") == 0);
  const Numeral numeral = NumeralOf(*type.map);
  if (!numeral.floating && !arithmetic) return 0;
  uint64_t row = 0;
  for (const Lanes& lanes : kLanes) {
    ++row;
    if (numeral == Numeral{lanes.width, lanes.stride, lanes.floating})
      return row << 1 | (user || arithmetic ? 1 : 0);
  }
  return 0;
}

uint64_t Lanes::MarksOf(const void* address, uint64_t size) const {
  const Vector signs{sign[0], sign[1]};
  const Vector uppers{upper[0], upper[1]};
  const Vector carries{carry[0], carry[1]};
  const Lanes copy = *this;  // So that the compiler need not read `floating` again after each load.
  const auto* bytes = static_cast<const uint8_t*>(address);
  const auto marks_at = [&](uint64_t offset, uint64_t length) {
    Vector word{};
    memcpy(&word, bytes + offset, length);
    return copy.Marks(word, signs, uppers, carries);
  };
  constexpr uint64_t kStep = sizeof(Vector);
  Vector marks{};
  uint64_t offset = 0;
  for (; offset + 4 * kStep <= size; offset += 4 * kStep) {
    marks |= (marks_at(offset, kStep) | marks_at(offset + kStep, kStep)) |
             (marks_at(offset + 2 * kStep, kStep) | marks_at(offset + 3 * kStep, kStep));
  }
  for (; offset + kStep <= size; offset += kStep) marks |= marks_at(offset, kStep);
  if (offset < size) marks |= marks_at(offset, size - offset);
  return marks[0] | marks[1];
}

NonFinite FindNonFinite(const Lanes& lanes, const void* address, uint64_t size, bool infinity_matters) {
  // The last two bytes of every format hold its sign and its whole exponent.
  const int fraction_bytes = lanes.width - 2;
  const auto exponent = static_cast<uint16_t>(lanes.upper[fraction_bytes / 8] >> (8 * (fraction_bytes % 8)));
  NonFinite found;
  for (uint64_t offset = 0; offset + lanes.width <= size; offset += lanes.stride) {
    const uint8_t* number = static_cast<const uint8_t*>(address) + offset;
    uint16_t top = 0;
    memcpy(&top, number + fraction_bytes, sizeof top);
    if ((top & exponent) != exponent) continue;
    int fraction = top & ~exponent & 0x7fff;
    for (int byte = 0; byte < fraction_bytes; ++byte) {
      // An x87 infinity has its leading bit set.
      fraction |= number[byte] ^ (lanes.width == kExtendedWidth && byte == 7 ? 0x80 : 0);
    }
    int64_t& first = fraction != 0 ? found.nan : found.infinity;
    if (first == NonFinite::kNone && (fraction != 0 || infinity_matters))
      first = static_cast<int64_t>(offset);
    if (found.nan != NonFinite::kNone && (found.infinity != NonFinite::kNone || !infinity_matters)) break;
  }
  return found;
}

}  // namespace rankscope::probe::mpi
