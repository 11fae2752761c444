#include "addon/symbols/module_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

namespace rankscope::symbols {
namespace {

std::vector<std::string> DebugFileCandidates(const std::string& path, const ElfFile& file) {
  const std::string root = "/usr/lib/debug";
  std::vector<std::string> candidates;
  const std::string id = file.BuildId();
  if (id.size() > 2)
    candidates.push_back(root + "/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug");
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(file.elf(), &checksum)) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    for (const std::string& place : {folder, folder + ".debug/", root + folder})
      candidates.push_back(place + link);
  }
  return candidates;
}

bool HasUnits(Dwarf* dwarf) {
  Dwarf_CU* unit = nullptr;
  return dwarf != nullptr && dwarf_get_units(dwarf, nullptr, &unit, nullptr, nullptr, nullptr, nullptr) == 0;
}

void AddFunctions(Elf* elf, std::vector<FunctionSymbol>& functions) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; table != nullptr && gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0)
        continue;
      if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name)) {
        functions.push_back({symbol.st_value, symbol.st_size, name});
      }
    }
  }
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path) {
  // Checked before opening too, since merely opening a device can have an effect.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) return nullptr;
  // Read, not mapped: a rebuild that truncates a mapped file would kill the editor with SIGBUS.
  std::unique_ptr<ElfFile> file(new ElfFile(descriptor, elf_begin(descriptor, ELF_C_READ, nullptr)));
  return elf_kind(file->elf_) == ELF_K_ELF ? std::move(file) : nullptr;
}

ElfFile::~ElfFile() {
  elf_end(elf_);
  close(descriptor_);
}

std::string ElfFile::BuildId() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &bytes);
  std::string hex;
  for (ssize_t index = 0; index < size; ++index) {
    const uint8_t byte = static_cast<const uint8_t*>(bytes)[index];
    hex += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return hex;
}

std::vector<uint8_t> ElfFile::Read(uint64_t offset, size_t size) const {
  std::vector<uint8_t> bytes(size);
  bytes.resize(std::max<ssize_t>(0, pread(descriptor_, bytes.data(), size, static_cast<off_t>(offset))));
  return bytes;
}

ModuleFile::ModuleFile(const std::string& path, const std::string& build_id)
    : path_(path), file_(ElfFile::Open(path)) {
  if (!file_) throw std::runtime_error("it is not a readable program or library on this machine");
  if (file_->BuildId() != build_id) throw std::runtime_error("it has been rebuilt since the job ran");
  dwarf_.reset(dwarf_begin_elf(elf(), DWARF_C_READ, nullptr));
  if (HasUnits(dwarf())) return;
  dwarf_.reset();
  for (const std::string& candidate : DebugFileCandidates(path, *file_)) {
    std::unique_ptr<ElfFile> debug_file = ElfFile::Open(candidate);
    if (!debug_file || debug_file->BuildId() != build_id) continue;
    debug_file_ = std::move(debug_file);
    dwarf_.reset(dwarf_begin_elf(debug_file_->elf(), DWARF_C_READ, nullptr));
    if (HasUnits(dwarf())) return;
    dwarf_.reset();
  }
}

const char* ModuleFile::PythonMethodAt(uint64_t address) {
  if (!python_methods_) python_methods_.emplace(elf(), path_);
  return python_methods_->NameAt(address);
}

const std::vector<FunctionSymbol>& ModuleFile::Functions() {
  if (!functions_) {
    functions_.emplace();
    AddFunctions(elf(), *functions_);
    if (debug_file_) AddFunctions(debug_file_->elf(), *functions_);
    std::stable_sort(functions_->begin(), functions_->end(),
                     [](const FunctionSymbol& a, const FunctionSymbol& b) { return a.start < b.start; });
  }
  return *functions_;
}

const FunctionSymbol* ModuleFile::SymbolAt(uint64_t address) {
  const std::vector<FunctionSymbol>& functions = Functions();
  auto after =
      std::upper_bound(functions.begin(), functions.end(), address,
                       [](uint64_t value, const FunctionSymbol& symbol) { return value < symbol.start; });
  if (after == functions.begin()) return nullptr;
  const FunctionSymbol& symbol = *--after;
  return address - symbol.start < symbol.size ? &symbol : nullptr;
}

const FunctionSymbol* ModuleFile::SymbolNamed(const std::string& name) {
  for (const FunctionSymbol& symbol : Functions()) {
    if (name == symbol.name) return &symbol;
  }
  return nullptr;
}

const char* ModuleFile::FunctionAt(uint64_t address) {
  const FunctionSymbol* symbol = SymbolAt(address);
  return symbol == nullptr ? nullptr : symbol->name;
}

}  // namespace rankscope::symbols
