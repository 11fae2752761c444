#pragma once

// x86_64.h says what each name is for.

#include <elf.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/ucontext.h>
#include <unistd.h>

#include <cstdint>

#include "arch/aarch64_code.h"

// The core library defines these.
extern "C" {
__attribute__((visibility("default"))) extern int rankscope_tick_shift;
__attribute__((visibility("default"))) extern __thread uint64_t rankscope_last_tick;
}

namespace rankscope::arch {

constexpr char kName[] = "aarch64";
constexpr char kDynamicLoader[] = "/lib/ld-linux-aarch64.so.1";
constexpr char kTimerVersion[] = "GLIBC_2.17";
constexpr int kAddressBits = 48;
constexpr bool kHasX87 = false;

// 4, 16 or 64 KiB, as the kernel was built.
inline uintptr_t PageSize() { return getpagesize(); }

// ---- Time and order

// The counter may step only every 40 ns, while a recording tells a thread's calls apart by their ticks. So it
// is scaled to about a nanosecond, and a thread never gets the same tick twice.
inline uint64_t Ticks() {
  uint64_t count = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  const uint64_t now = count << rankscope_tick_shift;
  return rankscope_last_tick = now > rankscope_last_tick ? now : rankscope_last_tick + 1;
}

// The frequency is what the firmware claims. The length of a tick is measured, as on x86-64.
inline int TickShift() {
  constexpr int kMaxShift = 7;
  uint64_t hertz = 0;
  asm("mrs %0, cntfrq_el0" : "=r"(hertz));
  int shift = 0;
  while (shift < kMaxShift && hertz << shift < 1'000'000'000) ++shift;
  return shift;
}

inline void Pause() { asm volatile("yield"); }

inline void KeepStoresInOrder() { asm volatile("dmb ishst" : : : "memory"); }

// ---- Loaded modules

constexpr uint32_t kCallRelocation = R_AARCH64_JUMP_SLOT;
constexpr uint32_t kAddressRelocation = R_AARCH64_GLOB_DAT;
constexpr uint32_t kWordRelocation = R_AARCH64_ABS64;

// Branch target identification, where both the module and the processor have it. The numbers are spelled out,
// since older C libraries lack them.
inline int CodeProtection(const uint32_t* properties, uint64_t bytes) {
  constexpr uint64_t kProcessorHasBti = 1 << 17;
  constexpr uint32_t kFeatures = 0xc0000000;
  constexpr uint32_t kModuleHasBti = 1;
  constexpr int kProtectBti = 0x10;
  // After the note's header, each property is a type, a size, and data padded to eight bytes.
  for (uint64_t at = 4; at + 2 < bytes / 4; at += 2 + (uint64_t{properties[at + 1]} + 7) / 8 * 2) {
    if (properties[at] == kFeatures && (properties[at + 2] & kModuleHasBti) != 0)
      return (getauxval(AT_HWCAP2) & kProcessorHasBti) != 0 ? kProtectBti : 0;
  }
  return 0;
}

template <class Read>
uintptr_t SlotCalledBefore(uintptr_t end, Read read) {
  const aarch64::Code code([&](uint64_t address) {
    uint32_t instruction = 0;
    read(address, instruction);
    return instruction;
  });
  const uint64_t target = code.CallTarget(end - 4);
  return target != 0 ? code.SlotOfStub(target) : code.SlotBranchedThrough(end - 4);
}

// ---- Stack frames

constexpr int kFramePointer = 29;
constexpr int kStackPointer = 31;
constexpr int kReturnAddress = 30;
constexpr int kCalleeSaved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};

constexpr bool kHasLinkRegister = true;

// A frame that holds SVE vectors states its size in terms of VG, the number of 8-byte words in one.
inline int64_t ConstantRegister(uint64_t number) {
  constexpr uint64_t kVectorWords = 46;
  constexpr int kGetVectorLength = 51;  // PR_SVE_GET_VL.
  const int answer = number == kVectorWords ? prctl(kGetVectorLength, 0, 0, 0, 0) : 0;
  return answer > 0 ? (answer & 0xffff) / 8 : 0;
}

// `xpaclri`, which does nothing on a processor without pointer authentication.
inline uintptr_t WithoutSignature(uintptr_t word) {
  register uintptr_t link asm("x30") = word;
  asm("hint 7" : "+r"(link));
  return link;
}

// A wrapper may pass the call on by a jump, after which no frame holds the return address.
struct Caller {
  constexpr Caller(uintptr_t stack_after, uintptr_t frame, uintptr_t return_address)
      : stack(stack_after), frame_pointer(frame), link(return_address) {}

  uintptr_t address() const { return link; }

  uintptr_t stack;
  uintptr_t frame_pointer;
  uintptr_t link;
};

#define RANKSCOPE_CALLER                                                                 \
  (::rankscope::arch::Caller{reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),         \
                             *static_cast<const uintptr_t*>(__builtin_frame_address(0)), \
                             reinterpret_cast<uintptr_t>(__builtin_return_address(0))})

// ---- Signals

using Register = greg_t;

inline auto& InstructionPointer(ucontext_t& context) { return context.uc_mcontext.pc; }
inline auto& StackPointer(ucontext_t& context) { return context.uc_mcontext.sp; }

inline uintptr_t UndoCall(ucontext_t& context) {
  return WithoutSignature(context.uc_mcontext.regs[kReturnAddress]);
}

// ---- Breakpoints

using Instruction = uint32_t;
constexpr Instruction kBreakpoint = 0xd4200000;
constexpr Instruction kReturn = 0xd65f03c0;
constexpr int kBreakpointCode = 1;  // TRAP_BRKPT.
constexpr int kBytesPastBreakpoint = 0;

// With any number: `__builtin_trap` is one too.
constexpr bool IsBreakpoint(Instruction instruction) { return (instruction & 0xffe0001f) == kBreakpoint; }

// Only a tracer can.
inline void StopSingleStepping(ucontext_t& /*context*/) {}

}  // namespace rankscope::arch
