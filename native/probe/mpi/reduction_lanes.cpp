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

struct NumberFormat {
  int64_t width;  // 0 for a type that is not screened.
  int64_t stride;
  bool floating;

  bool operator==(const NumberFormat& other) const {
    return width == other.width && stride == other.stride && floating == other.floating;
  }
};

NumberFormat NumberFormatOf(const TypeMap& map) {
  if (map.combiner == nullptr && map.block_count > 0) {
    const NumberFormat value = NumberFormatOf(*map.blocks[0].type);
    return value.floating ? NumberFormat{value.width, map.extent, true} : NumberFormat{};
  }
  if (map.combiner == nullptr) {
    const int64_t part = Mentions(map, {"COMPLEX"}) ? map.size / 2 : map.size;
    if (arch::kHasX87 && Mentions(map, {"LONG_DOUBLE"})) return {kExtendedWidth, part, true};
    return {part, part, Mentions(map, {"FLOAT", "DOUBLE", "REAL", "COMPLEX"})};
  }
  if (!map.dense || map.extent != map.size || map.block_count == 0) return {};
  const NumberFormat first = NumberFormatOf(*map.blocks[0].type);
  for (int64_t index = 1; index < map.block_count; ++index) {
    if (!(NumberFormatOf(*map.blocks[index].type) == first)) return {};
  }
  return first;
}

// `lanes` is a copy, so that the compiler need not read `floating` again after each load.
template <class Word>
RANKSCOPE_INLINE uint64_t MarksIn(const Lanes lanes, const uint8_t* bytes, uint64_t size) {
  constexpr uint64_t kStep = sizeof(Word);
  constexpr int kParts = kStep / sizeof(uint64_t);
  Word signs{};
  Word uppers{};
  Word carries{};
#pragma GCC unroll 4
  for (int part = 0; part < kParts; ++part) {
    signs[part] = lanes.sign[part % 2];
    uppers[part] = lanes.upper[part % 2];
    carries[part] = lanes.carry[part % 2];
  }
  Word marks{};
  const auto add = [&](uint64_t offset, uint64_t length) __attribute__((always_inline)) {
    Word word{};
    memcpy(&word, bytes + offset, length);
    lanes.AddMarks(marks, word, signs, uppers, carries);
  };
  uint64_t offset = 0;
  for (; offset + 4 * kStep <= size; offset += 4 * kStep) {
#pragma GCC unroll 4
    for (uint64_t step = 0; step < 4; ++step) add(offset + step * kStep, kStep);
  }
  for (; offset + kStep <= size; offset += kStep) add(offset, kStep);
  if (offset < size) add(offset, size - offset);
  uint64_t all = 0;
  for (int part = 0; part < kParts; ++part) all |= marks[part];
  return all;
}

#ifdef __x86_64__
using WideVector = uint64_t __attribute__((vector_size(32)));
constexpr uint64_t kWideFrom = 1024;

__attribute__((target("avx2"))) uint64_t WideMarksIn(const Lanes& lanes, const uint8_t* bytes,
                                                     uint64_t size) {
  return MarksIn<WideVector>(lanes, bytes, size);
}
#endif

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
    Floats(16, 32, 15),
    Integers(1),
    Integers(2),
    Integers(4),
    Integers(8),
};

uint64_t screenings[256];

uint64_t PlanScreening(const Datatype& type, const Operator& op) {
  const bool user = op.name == nullptr;
  const bool arithmetic = !user && (strcmp(op.name, "MPI_SUM") == 0 || strcmp(op.name, "MPI_PROD") == 0);
  const NumberFormat number_format = NumberFormatOf(*type.map);
  if (!number_format.floating && !arithmetic) return 0;
  uint64_t row = 0;
  for (const Lanes& lanes : kLanes) {
    ++row;
    if (number_format == NumberFormat{lanes.width, lanes.stride, lanes.floating})
      return row << 1 | (user || arithmetic ? 1 : 0);
  }
  return 0;
}

void ClassifyContents(TypeMap& map) {
  if (map.combiner == nullptr && map.block_count == 0) {
    const NumberFormat number_format = NumberFormatOf(map);
    for (const Lanes& lanes : kLanes) {
      if (number_format == NumberFormat{lanes.width, lanes.stride, true} && lanes.floating)
        map.lanes = &lanes;
    }
    if (Mentions(map, {"BFLOAT"})) map.lanes = nullptr;
    const bool plain = number_format.floating || Mentions(map, {"BYTE", "PACKED", "CHAR"});
    map.contents = map.lanes != nullptr ? kFloats : plain ? kPlainBytes : 0;
    return;
  }
  const TypeMap* previous = nullptr;
  for (const TypeBlock* block = map.blocks; block != map.blocks + map.block_count; ++block) {
    if (block->type == previous || block->count * block->type->size == 0) continue;
    ClassifyContents(*block->type);
    map.contents |= block->type->contents;
    map.lanes = previous == nullptr || map.lanes == block->type->lanes ? block->type->lanes : nullptr;
    previous = block->type;
  }
}

uint64_t Lanes::MarksOf(const void* address, uint64_t size) const {
  const auto* bytes = static_cast<const uint8_t*>(address);
#ifdef __x86_64__
  if (size >= kWideFrom && __builtin_cpu_supports("avx2")) return WideMarksIn(*this, bytes, size);
#endif
  return MarksIn<Vector>(*this, bytes, size);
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
