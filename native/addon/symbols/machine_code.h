#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "addon/symbols/module_file.h"

namespace rankscope::symbols {

// What a call or a jump leads to.
struct Callee {
  // Empty if it goes through a pointer.
  std::string symbol;
  // Where the function starts, unless the loader chooses it.
  std::optional<uint64_t> entry;
};

// Reads the targets of x86-64 and Arm calls, which unoptimised code does not describe in its debug
// information. It does not disassemble: bytes count as a direct call only if they lead to the start of a
// function.
class MachineCode {
 public:
  explicit MachineCode(ModuleFile& module) : module_(module), is_arm_(module.IsForArm()) {}

  // Empty if no direct call, and none through a register, ends at this address.
  std::optional<Callee> CallBefore(uint64_t end);
  Callee JumpBefore(uint64_t end);
  // The function whose address a `lea`, or its like on Arm, that ends here loads, or null.
  const FunctionSymbol* FunctionLoadedBefore(uint64_t end);
  // The address after the jump that starts here.
  uint64_t EndOfJump(uint64_t start);

 private:
  struct Section {
    uint64_t start;
    uint64_t size;
    uint64_t offset;
  };
  // A library may have hundreds of megabytes of code, of which a few bytes are wanted.
  static constexpr uint64_t kPageBytes = 4096;

  void ReadTables();
  // -1 outside the module's code.
  int ByteAt(uint64_t address);
  // The target of the 32-bit displacement with which an instruction ends.
  uint64_t DisplacedFrom(uint64_t end);
  auto ArmCode();
  std::optional<Callee> FunctionStartingAt(uint64_t address);
  std::optional<Callee> FunctionInSlot(uint64_t address);

  ModuleFile& module_;
  bool is_arm_;
  std::optional<std::vector<Section>> code_;
  uint64_t page_start_ = 0;
  std::vector<uint8_t> page_;
  // The function that the loader puts in each slot of the global offset table.
  std::map<uint64_t, const char*> slots_;
};

}  // namespace rankscope::symbols
