#pragma once

#include <elfutils/libdw.h>
#include <libelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "addon/symbols/python_methods.h"

namespace rankscope::symbols {

// An ELF file on this machine. Paths come from recordings, so only regular files are opened.
class ElfFile {
 public:
  // Null if `path` is not a readable ELF file.
  static std::unique_ptr<ElfFile> Open(const std::string& path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  Elf* elf() const { return elf_; }
  std::string BuildId() const;
  // Fewer bytes if the file ends before.
  std::vector<uint8_t> Read(uint64_t offset, size_t size) const;

 private:
  ElfFile(int descriptor, Elf* elf) : descriptor_(descriptor), elf_(elf) {}
  int descriptor_;
  Elf* elf_;
};

struct FunctionSymbol {
  uint64_t start;
  uint64_t size;
  const char* name;
};

// A program or library with its debug information, which may lie in a separate local file. It uses libdw
// directly and not libdwfl, whose search for debug files can go to the network.
class ModuleFile {
 public:
  // Throws with the cause if the file is missing or is not the build that was recorded.
  ModuleFile(const std::string& path, const std::string& build_id);

  Elf* elf() const { return file_->elf(); }
  // Whatever this machine is: a recording may come from another.
  bool IsForArm() const {
    const Elf64_Ehdr* header = elf64_getehdr(elf());
    return header != nullptr && header->e_machine == EM_AARCH64;
  }
  // Null without debug information.
  Dwarf* dwarf() const { return dwarf_.get(); }
  // From the symbol tables; null if no function covers the address.
  const char* FunctionAt(uint64_t address);
  // The name that Python scripts know the function by; null if they do not call it.
  const char* PythonMethodAt(uint64_t address);
  const FunctionSymbol* SymbolAt(uint64_t address);
  const FunctionSymbol* SymbolNamed(const std::string& name);
  std::vector<uint8_t> Read(uint64_t offset, size_t size) const { return file_->Read(offset, size); }

 private:
  // By address.
  const std::vector<FunctionSymbol>& Functions();

  std::string path_;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  std::optional<std::vector<FunctionSymbol>> functions_;
  std::optional<PythonMethods> python_methods_;
};

}  // namespace rankscope::symbols
