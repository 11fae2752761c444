#include "addon/symbols/python_methods.h"

#include <gelf.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <string_view>

namespace rankscope::symbols {
namespace {

struct Section {
  uint64_t address = 0;
  std::string_view bytes;

  template <class Value>
  Value At(size_t offset) const {
    Value value;
    memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
  }
};

Section SectionNamed(Elf* elf, std::string_view wanted) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return {};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    const char* name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : nullptr;
    const Elf_Data* data = name != nullptr && name == wanted ? elf_rawdata(section, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr)
      return {header.sh_addr, {static_cast<const char*>(data->d_buf), data->d_size}};
  }
  return {};
}

// The words of .data as they would be if the file were loaded at address 0.
std::map<uint64_t, uint64_t> ReadPointers(Elf* elf) {
  std::map<uint64_t, uint64_t> pointers;
  const Section data = SectionNamed(elf, ".data");
  for (size_t offset = 0; offset + sizeof(uint64_t) <= data.bytes.size(); offset += sizeof(uint64_t)) {
    if (const auto word = data.At<uint64_t>(offset)) pointers[data.address + offset] = word;
  }
  const Section relocations = SectionNamed(elf, ".rela.dyn");
  for (size_t at = 0; at + sizeof(Elf64_Rela) <= relocations.bytes.size(); at += sizeof(Elf64_Rela)) {
    const auto relocation = relocations.At<Elf64_Rela>(at);
    const uint64_t type = ELF64_R_TYPE(relocation.r_info);
    if ((type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE) && relocation.r_offset >= data.address)
      pointers[relocation.r_offset] = relocation.r_addend;
  }
  return pointers;
}

// Empty if there is none at the address.
std::string_view IdentifierAt(const Section& constants, uint64_t address) {
  constexpr size_t kMaxLength = 100;
  if (address - constants.address >= constants.bytes.size()) return {};
  const std::string_view rest = constants.bytes.substr(address - constants.address, kMaxLength);
  const auto* end = std::find_if(rest.begin(), rest.end(),
                                 [](unsigned char letter) { return isalnum(letter) == 0 && letter != '_'; });
  return end != rest.end() && *end == '\0' ? rest.substr(0, end - rest.begin()) : "";
}

// `MPI.cpython-311-x86_64-linux-gnu.so`, or `MPI.abi3.so`.
bool IsExtension(const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  return name.find(".cpython-") != std::string::npos || name.find(".abi3") != std::string::npos ||
         name.find(".pypy") != std::string::npos;
}

}  // namespace

PythonMethods::PythonMethods(Elf* elf, const std::string& path) {
  if (!IsExtension(path)) return;
  // The unwinder's index, in the one encoding that linkers write: 12 bytes, then two offsets for each
  // function.
  const Section index = SectionNamed(elf, ".eh_frame_hdr");
  if (index.bytes.substr(0, 4) != "\x01\x1b\x03\x3b") return;
  for (size_t offset = 12; offset + 8 <= index.bytes.size(); offset += 8)
    functions_[index.address + index.At<int32_t>(offset)];

  const Section constants = SectionNamed(elf, ".rodata");
  const std::map<uint64_t, uint64_t> pointers = ReadPointers(elf);
  for (const auto& [place, target] : pointers) {
    const auto function = functions_.find(target);
    const auto name = pointers.find(place - sizeof place);
    if (function != functions_.end() && name != pointers.end() && function->second.empty())
      function->second = IdentifierAt(constants, name->second);
  }
}

const char* PythonMethods::NameAt(uint64_t address) const {
  auto function = functions_.upper_bound(address);
  if (function == functions_.begin()) return nullptr;
  return (--function)->second.empty() ? nullptr : function->second.c_str();
}

}  // namespace rankscope::symbols
