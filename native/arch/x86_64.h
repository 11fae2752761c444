#pragma once

#include <elf.h>
#include <sys/ucontext.h>

#include <cstdint>

namespace rankscope::arch {

constexpr char kName[] = "x86_64";  // As `uname -m` has it.
constexpr char kDynamicLoader[] = "/lib64/ld-linux-x86-64.so.2";
constexpr char kTimerVersion[] = "GLIBC_2.3.3";  // Of the functions that take today's timer_t.
constexpr int kAddressBits = 47;                 // Of the addresses that Linux hands out unasked.
constexpr bool kHasX87 = true;                   // Else `long double` is IEEE's binary128.

constexpr uintptr_t PageSize() { return 4096; }

// ---- Time and order

// The built-in, since <x86intrin.h> would double the time that each file takes to compile.
inline uint64_t Ticks() { return __builtin_ia32_rdtsc(); }

inline void Pause() { __builtin_ia32_pause(); }

// Others see the stores before this ahead of those after it. This processor never reorders stores.
inline void KeepStoresInOrder() {}

// ---- Loaded modules

constexpr uint32_t kCallRelocation = R_X86_64_JUMP_SLOT;
constexpr uint32_t kAddressRelocation = R_X86_64_GLOB_DAT;
constexpr uint32_t kWordRelocation = R_X86_64_64;

// What the loader adds to the protection of a module's code, given its PT_GNU_PROPERTY segment.
constexpr int CodeProtection(const uint32_t* /*properties*/, uint64_t /*bytes*/) { return 0; }

// Where the call that ends at `end` takes its target from, if that is a word of the module; else 0.
// `read(address, value)` leaves the value as it is where there is nothing to read.
template <class Read>
uintptr_t SlotCalledBefore(uintptr_t end, Read read) {
  const auto byte_at = [&](uintptr_t address) {
    uint8_t byte = 0;
    read(address, byte);
    return byte;
  };
  const auto displaced_from = [&](uintptr_t address) {
    int32_t displacement = 0;
    read(address - sizeof displacement, displacement);
    return address + displacement;
  };
  uintptr_t target = displaced_from(end);
  if (byte_at(end - 5) != 0xe8) return byte_at(end - 6) == 0xff && byte_at(end - 5) == 0x15 ? target : 0;
  // A stub of the procedure linkage table: perhaps `endbr64` and `bnd`, then a jump through a slot.
  if (byte_at(target) == 0xf3) target += 4;
  if (byte_at(target) == 0xf2) ++target;
  return byte_at(target) == 0xff && byte_at(target + 1) == 0x25 ? displaced_from(target + 6) : 0;
}

// ---- Stack frames

// DWARF's numbers.
constexpr int kFramePointer = 6;
constexpr int kStackPointer = 7;
constexpr int kReturnAddress = 16;
constexpr int kCalleeSaved[] = {3, 6, 12, 13, 14, 15};

// Whether a call leaves its return address in a register, and not on the stack.
constexpr bool kHasLinkRegister = false;

// The value of a register that is the same in every frame, or 0 for any other.
constexpr int64_t ConstantRegister(uint64_t /*number*/) { return 0; }

// The address in a saved return address, which may also hold a signature.
constexpr uintptr_t WithoutSignature(uintptr_t word) { return word; }

// The registers of the code that made a call. Two words, so that it is passed in registers.
struct Caller {
  constexpr Caller(uintptr_t stack_after, uintptr_t frame, uintptr_t /*return_address*/ = 0)
      : stack(stack_after), frame_pointer(frame) {}

  // The return address. Ask only while the call lasts.
  __attribute__((always_inline)) uintptr_t address() const {
    return reinterpret_cast<const uintptr_t*>(stack)[-1];
  }

  uintptr_t stack;  // The stack pointer once the call has returned.
  uintptr_t frame_pointer;
};

// Use it in the function that the program calls, not in one that this calls.
#define RANKSCOPE_CALLER                                                         \
  (::rankscope::arch::Caller{reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()), \
                             *static_cast<const uintptr_t*>(__builtin_frame_address(0))})

// ---- Signals

using Register = greg_t;

inline auto& InstructionPointer(ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }
inline auto& StackPointer(ucontext_t& context) { return context.uc_mcontext.gregs[REG_RSP]; }

// Takes back the call that has just been made, and returns its return address.
inline uintptr_t UndoCall(ucontext_t& context) {
  const auto* top = reinterpret_cast<const uintptr_t*>(StackPointer(context));
  StackPointer(context) += sizeof *top;
  return *top;
}

// ---- Breakpoints

using Instruction = uint8_t;               // The unit in which code is patched.
constexpr Instruction kBreakpoint = 0xcc;  // The one that gdb writes.
constexpr Instruction kReturn = 0xc3;
constexpr int kBreakpointCode = 0x80;    // The `si_code` of its SIGTRAP: SI_KERNEL.
constexpr int kBytesPastBreakpoint = 1;  // How far the instruction pointer has then moved on.

constexpr bool IsBreakpoint(Instruction instruction) { return instruction == kBreakpoint; }

inline void StopSingleStepping(ucontext_t& context) { context.uc_mcontext.gregs[REG_EFL] &= ~greg_t{0x100}; }

}  // namespace rankscope::arch
