#include "probe/opencl/origin.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/core/code.h"

namespace rankscope::probe::opencl {
namespace {

constexpr const char* kWrapperPrefixes[] = {"_ZN2cl", "_ZNK2cl", "_ZN5boost7compute", "_ZNK5boost7compute"};
constexpr size_t kMaxPrefixBytes = sizeof "_ZNK5boost7compute";

// A cache of OriginOf. Each slot holds `address << kOriginBits | origin`, or 0.
constexpr size_t kSlots = 1 << 14;
constexpr size_t kMaxSearchSteps = 32;
constexpr int kOriginBits = 2;
uint64_t slots[kSlots];

class ElfFile {
 public:
  explicit ElfFile(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    struct stat status {};
    if (fstat(file, &status) == 0) bytes_ = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes_ != MAP_FAILED) size_ = status.st_size;
    close(file);
  }
  ~ElfFile() {
    if (bytes_ != MAP_FAILED) munmap(bytes_, size_);
  }
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  // The start of the name of the function that holds `address`: kMaxPrefixBytes bytes of it, or null.
  const char* FunctionAt(uint64_t address) const {
    const auto* header = At<Elf64_Ehdr>(0, 1);
    const auto* sections = header == nullptr ? nullptr : At<Elf64_Shdr>(header->e_shoff, header->e_shnum);
    for (size_t index = 0; sections != nullptr && index < header->e_shnum; ++index) {
      const Elf64_Shdr& table = sections[index];
      if (table.sh_type != SHT_SYMTAB || table.sh_link >= header->e_shnum) continue;
      const size_t count = table.sh_size / sizeof(Elf64_Sym);
      const auto* symbols = At<Elf64_Sym>(table.sh_offset, count);
      for (size_t entry = 0; symbols != nullptr && entry < count; ++entry) {
        const Elf64_Sym& symbol = symbols[entry];
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size) {
          return At<char>(sections[table.sh_link].sh_offset + symbol.st_name, kMaxPrefixBytes);
        }
      }
    }
    return nullptr;
  }

 private:
  // Null if out of bounds: the file may have been rebuilt since it was loaded.
  template <class T>
  const T* At(uint64_t offset, uint64_t count) const {
    if (offset >= size_ || count > (size_ - offset) / sizeof(T)) return nullptr;
    return reinterpret_cast<const T*>(static_cast<const char*>(bytes_) + offset);
  }

  void* bytes_ = MAP_FAILED;
  size_t size_ = 0;
};

bool StartsWith(const char* text, const char* prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

Origin Classify(uintptr_t address) {
  const Module module = ModuleAt(address);
  if (module.path == nullptr) return Origin::kProgram;
  const char* slash = strrchr(module.path, '/');
  const char* name = slash == nullptr ? module.path : slash + 1;
  if (StartsWith(name, "hwloc_opencl.") || StartsWith(name, "libhwloc")) return Origin::kIgnored;
  if (StartsWith(name, "libOpenCL.")) return Origin::kWrapper;

  const ElfFile file(module.path);
  const char* function = file.FunctionAt(address - 1 - module.bias);
  for (const char* prefix : kWrapperPrefixes) {
    if (function != nullptr && StartsWith(function, prefix)) return Origin::kWrapper;
  }
  return Origin::kProgram;
}

}  // namespace

Origin OriginOf(uintptr_t address) {
  const uint64_t home = Mix(address);
  for (size_t step = 0; step < kMaxSearchSteps; ++step) {
    uint64_t& slot = slots[(home + step) % kSlots];
    const uint64_t known = LoadAcquire(slot);
    if (known >> kOriginBits == address) return static_cast<Origin>(known % (1 << kOriginBits));
    if (known != 0) continue;
    // If another thread takes the slot meanwhile, one of the two addresses is merely classified again.
    const Origin origin = Classify(address);
    StoreRelease(slot, address << kOriginBits | static_cast<uint64_t>(origin));
    return origin;
  }
  return Origin::kProgram;
}

}  // namespace rankscope::probe::opencl
