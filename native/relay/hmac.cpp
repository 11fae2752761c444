#include "relay/hmac.h"

#include <array>
#include <cstdint>

namespace rankscope::relay {
namespace {

constexpr size_t kBlockBytes = 64;
using State = std::array<uint32_t, 8>;

// The standard's constants: the first 32 bits of the fractions of the primes' square or cube roots.
template <size_t kCount>
constexpr std::array<uint32_t, kCount> RootFractions(int degree) {
  std::array<uint32_t, kCount> fractions{};
  unsigned prime = 1;
  for (uint32_t& fraction : fractions) {
    for (unsigned divisor = ++prime - 1; divisor > 1;) divisor = prime % divisor == 0 ? prime++ : divisor - 1;
    uint64_t root = 0;
    for (uint64_t bit = uint64_t{1} << 36; bit != 0; bit >>= 1) {
      __uint128_t power = 1;
      for (int factor = 0; factor < degree; ++factor) power *= root | bit;
      if (power <= __uint128_t{prime} << (32 * degree)) root |= bit;
    }
    fraction = static_cast<uint32_t>(root);
  }
  return fractions;
}

constexpr State kFirstState = RootFractions<8>(2);
constexpr auto kRoundConstants = RootFractions<64>(3);
static_assert(kFirstState[0] == 0x6a09e667 && kRoundConstants[63] == 0xc67178f2);

uint32_t Rotate(uint32_t word, int bits) { return word >> bits | word << (32 - bits); }

void Compress(State& state, const char* block) {
  std::array<uint32_t, 64> words{};
  for (size_t byte = 0; byte < kBlockBytes; ++byte) {
    words[byte / 4] = words[byte / 4] << 8 | static_cast<uint8_t>(block[byte]);
  }
  for (size_t index = 16; index < words.size(); ++index) {
    const uint32_t early = words[index - 15];
    const uint32_t late = words[index - 2];
    words[index] = words[index - 16] + (Rotate(early, 7) ^ Rotate(early, 18) ^ early >> 3) +
                   words[index - 7] + (Rotate(late, 17) ^ Rotate(late, 19) ^ late >> 10);
  }
  State working = state;
  for (size_t index = 0; index < words.size(); ++index) {
    const auto [a, b, c, d, e, f, g, h] = working;
    const uint32_t first = h + (Rotate(e, 6) ^ Rotate(e, 11) ^ Rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                           kRoundConstants[index] + words[index];
    const uint32_t second = (Rotate(a, 2) ^ Rotate(a, 13) ^ Rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    working = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t index = 0; index < state.size(); ++index) state[index] += working[index];
}

void AppendBigEndian(std::string& text, uint64_t number, int bytes) {
  while (bytes-- > 0) text += static_cast<char>(number >> (8 * bytes));
}

std::string Sha256(std::string message) {
  const uint64_t bits = 8 * message.size();
  message += '\x80';
  while ((message.size() + sizeof bits) % kBlockBytes != 0) message += '\0';
  AppendBigEndian(message, bits, sizeof bits);
  State state = kFirstState;
  for (size_t start = 0; start < message.size(); start += kBlockBytes) Compress(state, &message[start]);
  std::string digest;
  for (const uint32_t word : state) AppendBigEndian(digest, word, sizeof word);
  return digest;
}

}  // namespace

std::string Hmac(std::string key, const std::string& message) {
  if (key.size() > kBlockBytes) key = Sha256(key);
  key.resize(kBlockBytes);
  const auto padded = [&key](char pad) {
    std::string block = key;
    for (char& byte : block) byte ^= pad;
    return block;
  };
  return Sha256(padded(0x5c) + Sha256(padded(0x36) + message));
}

}  // namespace rankscope::relay
