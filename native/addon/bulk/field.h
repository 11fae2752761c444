#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "arch/machine.h"

namespace rankscope::bulk {

enum class Encoding : uint8_t { kSigned, kUnsigned, kBool, kFloat, kX87 };

// One scalar of every row.
struct Field {
  size_t offset = 0;
  size_t size = 0;
  Encoding encoding = Encoding::kUnsigned;
  bool big_endian = false;
  unsigned bit_offset = 0;
  unsigned bit_width = 0;  // Zero unless it is a bit field.
};

// Consecutive rows of a table, of which the first has the number `first`.
struct Rows {
  const uint8_t* bytes;
  size_t stride;
  size_t count;
  uint64_t first;
};

// Scans work on this many rows at a time, so that all fields of a row are read from the cache.
constexpr size_t kBlockRows = 256;

#ifdef __x86_64__
using Quad = __float128;
#else
using Quad = long double;
#endif
using Bits = __uint128_t;

template <class T>
bool IsNan(T value) {
  if constexpr (std::is_integral_v<T>) {
    return false;
  } else {
    return __builtin_isnan(value);
  }
}

template <class T>
bool IsFinite(T value) {
  if constexpr (std::is_integral_v<T>) {
    return true;
  } else {
    return __builtin_isfinite(value);
  }
}

// Calls `use` with a zero of the cheapest type that holds every value of the field. Only 128-bit
// integers are rounded, to 113 bits.
template <class Use>
auto WithValueType(const Field& field, Use use) {
  if (field.encoding == Encoding::kX87) return use(0.0L);
  if (field.size > sizeof(uint64_t)) return use(Quad{});
  if (field.encoding == Encoding::kFloat || field.size < sizeof(uint64_t)) return use(0.0);
  if (field.encoding == Encoding::kUnsigned) return use(uint64_t{});
  return use(int64_t{});
}

namespace internal {

template <class Stored, class Source>
Stored Reinterpret(const Source* source) {
  Stored value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

inline double HalfToDouble(unsigned bits) {
  const int exponent = static_cast<int>((bits >> 10U) & 0x1FU);
  const unsigned fraction = bits & 0x3FFU;
  double magnitude = std::ldexp(exponent == 0 ? fraction : fraction | 0x400U, std::max(exponent, 1) - 25);
  if (exponent == 0x1F) {
    magnitude =
        fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits & 0x8000U) == 0 ? magnitude : -magnitude;
}

// Exact on any processor, since binary128 has the same exponents and a longer fraction.
inline long double FromX87(Bits bits) {
  if constexpr (arch::kHasX87) return Reinterpret<long double>(&bits);
  const auto significand = static_cast<uint64_t>(bits);
  const auto top = static_cast<uint16_t>(bits >> 64U);
  const bool is_normal = (top & 0x7FFFU) != 0;
  // The leading bit is stored, and must be set in a normal number.
  if (is_normal && significand >> 63U == 0) return std::numeric_limits<long double>::quiet_NaN();
  const Bits quad = Bits{top} << 112U | Bits{is_normal ? significand << 1U >> 1U : significand} << 49U;
  return Reinterpret<long double>(&quad);
}

template <class T>
T LoadAnyScalar(const Field& field, const uint8_t* source) {
  Bits bits = 0;
  for (size_t byte = 0; byte < field.size; ++byte) {
    bits = (bits << 8U) | source[field.big_endian ? byte : field.size - 1 - byte];
  }
  if (field.encoding == Encoding::kX87) return static_cast<T>(FromX87(bits));
  if (field.encoding == Encoding::kFloat) {
    if (field.size == sizeof(float)) return static_cast<T>(Reinterpret<float>(&bits));
    if (field.size == sizeof(double)) return static_cast<T>(Reinterpret<double>(&bits));
    if (field.size == sizeof(Quad)) return static_cast<T>(Reinterpret<Quad>(&bits));
    return static_cast<T>(HalfToDouble(static_cast<unsigned>(bits)));
  }
  const size_t unused = 8 * sizeof(Bits) - (field.bit_width == 0 ? 8 * field.size : field.bit_width);
  const Bits top_aligned = (bits >> field.bit_offset) << unused;
  if (field.encoding == Encoding::kBool) return static_cast<T>(top_aligned != 0);
  if (field.encoding == Encoding::kSigned)
    return static_cast<T>(static_cast<__int128_t>(top_aligned) >> unused);
  return static_cast<T>(top_aligned >> unused);
}

// False if `Stored` is not the field's width.
template <class Stored, class T>
bool LoadAs(const Field& field, const Rows& rows, T* values) {
  if (field.size != sizeof(Stored)) return false;
  const uint8_t* source = rows.bytes + field.offset;
  const size_t stride = rows.stride;
  const size_t count = rows.count;
#pragma GCC unroll 4
  for (size_t row = 0; row < count; ++row) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): a signed byte is a number here.
    values[row] = static_cast<T>(Reinterpret<Stored>(source + row * stride));
  }
  return true;
}

template <class... Stored, class T>
bool LoadAsOneOf(const Field& field, const Rows& rows, T* values) {
  return (LoadAs<Stored>(field, rows, values) || ...);
}

template <class T>
bool LoadMachineType(const Field& field, const Rows& rows, T* values) {
  if (field.big_endian || field.bit_width != 0) return false;
  switch (field.encoding) {
    case Encoding::kSigned:
      return LoadAsOneOf<int8_t, int16_t, int32_t, int64_t>(field, rows, values);
    case Encoding::kUnsigned:
      return LoadAsOneOf<uint8_t, uint16_t, uint32_t, uint64_t>(field, rows, values);
    case Encoding::kFloat:
      return LoadAsOneOf<float, double>(field, rows, values);
    case Encoding::kX87:
      return arch::kHasX87 && LoadAsOneOf<long double>(field, rows, values);
    case Encoding::kBool:
      break;
  }
  return false;
}

}  // namespace internal

// Fills `values` with the field of each row.
template <class T>
void Load(const Field& field, const Rows& rows, T* values) {
  if (internal::LoadMachineType(field, rows, values)) return;
  for (size_t row = 0; row < rows.count; ++row) {
    values[row] = internal::LoadAnyScalar<T>(field, rows.bytes + row * rows.stride + field.offset);
  }
}

}  // namespace rankscope::bulk
