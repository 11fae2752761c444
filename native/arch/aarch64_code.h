#pragma once

// Finds where the branches of 64-bit Arm code lead. It compiles for any processor, since the host also reads
// the programs of recordings that were made elsewhere.

#include <cstdint>

namespace rankscope::aarch64 {

// `InstructionAt` gives the instruction at an address, or 0 where there is none. Each function takes the
// address of an instruction, and returns 0 if that is of another kind.
template <class InstructionAt>
class Code {
 public:
  explicit Code(InstructionAt instruction_at) : at_(instruction_at) {}

  // `bl` and `b`.
  uint64_t CallTarget(uint64_t address) const { return BranchTarget(address, 0x25); }
  uint64_t JumpTarget(uint64_t address) const { return BranchTarget(address, 0x05); }

  bool IsCallThroughRegister(uint64_t address) const { return (at_(address) & 0xfffffc1f) == 0xd63f0000; }

  // Of a stub in the procedure linkage table, which may begin with `bti c`.
  uint64_t SlotOfStub(uint64_t address) const {
    constexpr uint32_t kLandingPad = 0xd503245f;
    constexpr uint32_t kLoadOfX17FromX16 = 0xf9400211;
    if (at_(address) == kLandingPad) address += 4;
    return (at_(address + 4) & ~kImmediateBits) == kLoadOfX17FromX16 ? SlotLoadedAt(address + 4) : 0;
  }

  // For `blr` or `br` in code built with -fno-plt, which loads the target a little earlier.
  uint64_t SlotBranchedThrough(uint64_t address) const {
    const uint32_t branch = at_(address);
    return (branch & 0xffdffc1f) == 0xd61f0000 ? SlotLoadedAt(LastWriteOf(BaseOf(branch), address)) : 0;
  }

  // What an `adr`, or the `add` that completes an `adrp`, computes.
  uint64_t AddressComputedAt(uint64_t address) const {
    const uint32_t instruction = at_(address);
    if ((instruction & 0x9f000000) == 0x10000000) return address + OffsetOfAdr(instruction);
    return (instruction & 0xffc00000) == 0x91000000 ? InPage(address, 1) : 0;
  }

 private:
  static constexpr uint32_t kImmediateBits = 0xfff << 10;
  // Compilers put other instructions between those that belong together.
  static constexpr uint64_t kReach = uint64_t{24} * 4;

  static uint32_t BaseOf(uint32_t instruction) { return instruction >> 5 & 31; }

  static int64_t SignExtended(uint64_t value, int bits) {
    return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
  }

  static int64_t OffsetOfAdr(uint32_t instruction) {
    return SignExtended((instruction >> 5 & 0x7ffff) << 2 | (instruction >> 29 & 3), 21);
  }

  uint64_t BranchTarget(uint64_t address, uint32_t opcode) const {
    const uint32_t instruction = at_(address);
    return instruction >> 26 == opcode ? address + 4 * SignExtended(instruction, 26) : 0;
  }

  uint64_t SlotLoadedAt(uint64_t address) const {
    return (at_(address) & 0xffc00000) == 0xf9400000 ? InPage(address, 8) : 0;
  }

  // The instruction's offset, added to the page that an `adrp` has put in its base register.
  uint64_t InPage(uint64_t address, uint64_t scale) const {
    const uint32_t instruction = at_(address);
    const uint64_t start = LastWriteOf(BaseOf(instruction), address);
    if ((at_(start) & 0x9f000000) != 0x90000000) return 0;
    return (start & ~uint64_t{0xfff}) + 4096 * OffsetOfAdr(at_(start)) +
           scale * ((instruction & kImmediateBits) >> 10);
  }

  // The nearest instruction before `address` that may set the register; 0 if a call or jump comes first.
  uint64_t LastWriteOf(uint32_t number, uint64_t address) const {
    for (uint64_t back = 4; back <= kReach; back += 4) {
      const uint32_t instruction = at_(address - back);
      if ((instruction & 0x7c000000) == 0x14000000 || instruction >> 25 == 0x6b) return 0;
      const bool is_branch_or_hint = (instruction & 0x1c000000) == 0x14000000;
      const bool is_store =
          (instruction & 0x0ac00000) == 0x08000000 || (instruction & 0x3a400000) == 0x28000000;
      if ((instruction & 31) == number && !is_branch_or_hint && !is_store) return address - back;
    }
    return 0;
  }

  InstructionAt at_;
};

}  // namespace rankscope::aarch64
