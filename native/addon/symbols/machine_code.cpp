#include "addon/symbols/machine_code.h"

#include <gelf.h>

#include <algorithm>

#include "arch/aarch64_code.h"

namespace rankscope::symbols {
namespace {

constexpr int kCall = 0xe8;
constexpr int kJump = 0xe9;
constexpr int kShortJump = 0xeb;
constexpr int kTwoByteOpcode = 0x0f;
constexpr int kLoadAddress = 0x8d;
constexpr int kIndirect = 0xff;
// These follow kIndirect.
constexpr int kCallThroughSlot = 0x15;
constexpr int kJumpThroughSlot = 0x25;
constexpr int kCallThroughRegister = 0xd0;
// A stub in the procedure linkage table may begin with `endbr64` and `bnd`.
constexpr int kEndBranch = 0xf3;
constexpr int kBound = 0xf2;

void AddSlots(Elf* elf, Elf_Scn* section, const GElf_Shdr& header, std::map<uint64_t, const char*>& slots) {
  Elf_Scn* symbols = elf_getscn(elf, header.sh_link);
  GElf_Shdr symbols_header;
  if (gelf_getshdr(symbols, &symbols_header) == nullptr) return;
  Elf_Data* relocations = elf_getdata(section, nullptr);
  GElf_Rela relocation;
  for (int index = 0; gelf_getrela(relocations, index, &relocation) != nullptr; ++index) {
    const uint64_t type = GELF_R_TYPE(relocation.r_info);
    const auto number = static_cast<int>(GELF_R_SYM(relocation.r_info));
    GElf_Sym symbol;
    const bool is_slot = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
                         type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
    if (!is_slot || gelf_getsym(elf_getdata(symbols, nullptr), number, &symbol) == nullptr) continue;
    if (const char* name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name))
      slots.emplace(relocation.r_offset, name);
  }
}

}  // namespace

void MachineCode::ReadTables() {
  code_.emplace();
  Elf* elf = module_.elf();
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type == SHT_RELA) AddSlots(elf, section, header, slots_);
    if (header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_EXECINSTR) != 0)
      code_->push_back({header.sh_addr, header.sh_size, header.sh_offset});
  }
}

int MachineCode::ByteAt(uint64_t address) {
  if (!code_) ReadTables();
  if (address - page_start_ >= page_.size()) {
    page_.clear();
    for (const Section& section : *code_) {
      if (address - section.start >= section.size) continue;
      const uint64_t offset = (address - section.start) / kPageBytes * kPageBytes;
      page_start_ = section.start + offset;
      page_ = module_.Read(section.offset + offset, std::min(kPageBytes, section.size - offset));
    }
  }
  return address - page_start_ < page_.size() ? page_[address - page_start_] : -1;
}

uint64_t MachineCode::DisplacedFrom(uint64_t end) {
  uint32_t displacement = 0;
  for (uint64_t back = 1; back <= 4; ++back)
    displacement = displacement << 8 | static_cast<uint8_t>(ByteAt(end - back));
  return end + static_cast<int32_t>(displacement);
}

auto MachineCode::ArmCode() {
  return aarch64::Code([this](uint64_t address) {
    uint32_t instruction = 0;
    if (address % 4 != 0 || ByteAt(address) < 0) return instruction;
    for (uint64_t byte = 4; byte-- > 0;)
      instruction = instruction << 8 | static_cast<uint8_t>(ByteAt(address + byte));
    return instruction;
  });
}

std::optional<Callee> MachineCode::FunctionInSlot(uint64_t address) {
  const auto slot = slots_.find(address);
  return slot == slots_.end() ? std::nullopt : std::optional(Callee{slot->second, {}});
}

std::optional<Callee> MachineCode::FunctionStartingAt(uint64_t address) {
  if (const FunctionSymbol* function = module_.SymbolAt(address))
    return function->start == address ? std::optional(Callee{function->name, address}) : std::nullopt;
  if (is_arm_) return FunctionInSlot(ArmCode().SlotOfStub(address));
  if (ByteAt(address) == kEndBranch) address += 4;
  if (ByteAt(address) == kBound) ++address;
  if (ByteAt(address) != kIndirect || ByteAt(address + 1) != kJumpThroughSlot) return {};
  return FunctionInSlot(DisplacedFrom(address + 6));
}

std::optional<Callee> MachineCode::CallBefore(uint64_t end) {
  if (is_arm_) {
    const auto code = ArmCode();
    if (const uint64_t target = code.CallTarget(end - 4)) return FunctionStartingAt(target);
    if (!code.IsCallThroughRegister(end - 4)) return {};
    return FunctionInSlot(code.SlotBranchedThrough(end - 4)).value_or(Callee{});
  }
  std::optional<Callee> callee;
  if (ByteAt(end - 5) == kCall) callee = FunctionStartingAt(DisplacedFrom(end));
  if (!callee && ByteAt(end - 6) == kIndirect && ByteAt(end - 5) == kCallThroughSlot)
    callee = FunctionInSlot(DisplacedFrom(end));
  if (!callee && ByteAt(end - 2) == kIndirect && (ByteAt(end - 1) & ~7) == kCallThroughRegister)
    callee.emplace();
  return callee;
}

Callee MachineCode::JumpBefore(uint64_t end) {
  if (is_arm_) {
    const auto code = ArmCode();
    const uint64_t target = code.JumpTarget(end - 4);
    return (target != 0 ? FunctionStartingAt(target) : FunctionInSlot(code.SlotBranchedThrough(end - 4)))
        .value_or(Callee{});
  }
  std::optional<Callee> callee;
  // Clang also leaves a function by a conditional jump.
  if (ByteAt(end - 5) == kJump || ByteAt(end - 6) == kTwoByteOpcode)
    callee = FunctionStartingAt(DisplacedFrom(end));
  if (!callee && ByteAt(end - 6) == kIndirect && ByteAt(end - 5) == kJumpThroughSlot)
    callee = FunctionInSlot(DisplacedFrom(end));
  if (!callee && ByteAt(end - 2) == kShortJump)
    callee = FunctionStartingAt(end + static_cast<int8_t>(ByteAt(end - 1)));
  return callee.value_or(Callee{});
}

const FunctionSymbol* MachineCode::FunctionLoadedBefore(uint64_t end) {
  if (!is_arm_ && ByteAt(end - 6) != kLoadAddress) return nullptr;
  const uint64_t address = is_arm_ ? ArmCode().AddressComputedAt(end - 4) : DisplacedFrom(end);
  const FunctionSymbol* function = module_.SymbolAt(address);
  return function != nullptr && function->start == address ? function : nullptr;
}

uint64_t MachineCode::EndOfJump(uint64_t start) {
  if (is_arm_) return start + 4;
  const int opcode = ByteAt(start);
  if (opcode == kJump) return start + 5;
  const bool is_long =
      opcode == kTwoByteOpcode || (opcode == kIndirect && ByteAt(start + 1) == kJumpThroughSlot);
  return start + (is_long ? 6 : 2);
}

}  // namespace rankscope::symbols
