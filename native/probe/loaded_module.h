#pragma once

// The dynamic tables of a loaded ELF file. Reading them calls nothing in the loader, so it is safe while
// libraries are being initialised, when dlopen would run their constructors out of order.

#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

#include "arch/machine.h"

namespace rankscope::probe {

using Symbol = ElfW(Sym);
using Segment = ElfW(Phdr);

// Among a module's segments, the one of this type that holds an offset from its bias, or null.
inline const Segment* FindSegment(const Segment* segments, int count, uintptr_t offset,
                                  uint32_t type = PT_LOAD) {
  for (const Segment* segment = segments; segment != segments + count; ++segment) {
    if (segment->p_type == type && offset - segment->p_vaddr < segment->p_memsz) return segment;
  }
  return nullptr;
}

class LoadedModule {
 public:
  explicit LoadedModule(const dl_phdr_info& info)
      : path_(info.dlpi_name), bias_(info.dlpi_addr), segments_(info.dlpi_phdr), count_(info.dlpi_phnum) {
    for (int index = 0; index < count_; ++index) {
      if (segments_[index].p_type == PT_DYNAMIC) ReadTables(At<const ElfW(Dyn)>(segments_[index].p_vaddr));
    }
  }

  // Without its segments. The loader's list can be read before anything else in the process works.
  explicit LoadedModule(const link_map& link) : path_(link.l_name), bias_(link.l_addr) {
    if (link.l_ld != nullptr) ReadTables(link.l_ld);
  }

  // Empty for the program itself.
  const char* path() const { return path_; }
  uintptr_t bias() const { return bias_; }
  uintptr_t AddressOf(const Symbol& symbol) const { return bias_ + symbol.st_value; }
  const char* NameOf(const Symbol& symbol) const { return names_ + symbol.st_name; }

  // The segment of this type that holds an address, or null.
  const Segment* SegmentAt(uintptr_t address, uint32_t type = PT_LOAD) const {
    return FindSegment(segments_, count_, address - bias_, type);
  }

  // Whether the text is in one of the segments that have at most `max_bytes`.
  bool HasText(const char* text, size_t max_bytes) const {
    for (const Segment* segment = segments_; segment != segments_ + count_; ++segment) {
      if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) != 0 && segment->p_filesz <= max_bytes &&
          memmem(At<const char>(segment->p_vaddr), segment->p_filesz, text, strlen(text)) != nullptr)
        return true;
    }
    return false;
  }

  // As the loader has protected its code.
  int CodeProtection() const {
    constexpr uint32_t kProperties = 0x6474e553;  // PT_GNU_PROPERTY, which older C libraries lack.
    for (const Segment* segment = segments_; segment != segments_ + count_; ++segment) {
      if (segment->p_type == kProperties)
        return PROT_EXEC | arch::CodeProtection(At<const uint32_t>(segment->p_vaddr), segment->p_memsz);
    }
    return PROT_EXEC;
  }

  // What the module itself defines under this name, or null.
  Symbol* Find(const char* name) const {
    const auto matches = [&](const Symbol& symbol) {
      return symbol.st_shndx != SHN_UNDEF && AreEqual(NameOf(symbol), name);
    };
    if (gnu_hash_ == nullptr) {
      for (uint32_t index = 0; index < SymbolCount(); ++index) {
        if (matches(symbols_[index])) return symbols_ + index;
      }
      return nullptr;
    }
    uint32_t hash = 5381;
    for (const char* letter = name; *letter != '\0'; ++letter)
      hash = hash * 33 + static_cast<uint8_t>(*letter);
    for (uint32_t index = Buckets()[hash % gnu_hash_[0]]; index != 0; ++index) {
      if ((Chain(index) | 1) == (hash | 1) && matches(symbols_[index])) return symbols_ + index;
      if (EndsChain(index)) break;
    }
    return nullptr;
  }

  template <class Visit>
  void ForEachFunction(Visit visit) const {
    for (uint32_t index = 0, count = SymbolCount(); index < count; ++index) {
      Symbol& symbol = symbols_[index];
      if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) visit(symbol);
    }
  }

  // Visits each word that the loader fills with the address of a symbol, with that symbol's name. With
  // `only_calls`, it leaves out those from which the module may take a function's address.
  template <class Visit>
  void ForEachImport(Visit visit, bool only_calls = false) const {
    for (const Relocations& table : relocations_) {
      for (size_t index = 0; index < table.bytes / sizeof *table.first; ++index) {
        const ElfW(Rela)& relocation = table.first[index];
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type == arch::kCallRelocation ||
            (!only_calls && (type == arch::kAddressRelocation || type == arch::kWordRelocation)))
          visit(NameOf(symbols_[ELF64_R_SYM(relocation.r_info)]), *At<uintptr_t>(relocation.r_offset));
      }
    }
  }

 private:
  struct Relocations {
    const ElfW(Rela) * first;
    size_t bytes;
  };

  // Not strcmp, which a sanitizer replaces by one that fails while the sanitizer starts.
  static bool AreEqual(const char* a, const char* b) {
    for (; *a != '\0' && *a == *b; ++a) ++b;
    return *a == *b;
  }

  template <class T>
  T* At(uintptr_t offset) const {
    return reinterpret_cast<T*>(bias_ + offset);
  }

  void ReadTables(const ElfW(Dyn) * entry) {
    for (; entry->d_tag != DT_NULL; ++entry) {
      const uintptr_t value = entry->d_un.d_ptr;
      // The loader makes these absolute only where it can write to them.
      const uintptr_t offset = value >= bias_ ? value - bias_ : value;
      const ElfW(Sxword) tag = entry->d_tag;
      if (tag == DT_SYMTAB) symbols_ = At<Symbol>(offset);
      if (tag == DT_STRTAB) names_ = At<const char>(offset);
      if (tag == DT_GNU_HASH) gnu_hash_ = At<const uint32_t>(offset);
      if (tag == DT_HASH) old_hash_ = At<const uint32_t>(offset);
      if (tag == DT_RELA || tag == DT_JMPREL)
        relocations_[tag == DT_RELA ? 0 : 1].first = At<const ElfW(Rela)>(offset);
      if (tag == DT_RELASZ || tag == DT_PLTRELSZ) relocations_[tag == DT_RELASZ ? 0 : 1].bytes = value;
    }
  }

  // A GNU hash table starts with its number of buckets, its first symbol and the words in its filter.
  const uint32_t* Buckets() const { return gnu_hash_ + 4 + size_t{gnu_hash_[2]} * 2; }
  uint32_t Chain(uint32_t index) const { return Buckets()[gnu_hash_[0] + index - gnu_hash_[1]]; }
  bool EndsChain(uint32_t index) const { return (Chain(index) & 1) != 0; }

  uint32_t SymbolCount() const {
    if (gnu_hash_ == nullptr) return old_hash_ == nullptr ? 0 : old_hash_[1];
    uint32_t last = 0;
    for (uint32_t bucket = 0; bucket < gnu_hash_[0]; ++bucket) {
      if (Buckets()[bucket] > last) last = Buckets()[bucket];
    }
    while (last != 0 && !EndsChain(last)) ++last;
    return last + 1;
  }

  const char* path_;
  uintptr_t bias_;
  const Segment* segments_ = nullptr;
  int count_ = 0;
  Symbol* symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* old_hash_ = nullptr;
  Relocations relocations_[2] = {};
};

// No module is unloaded during the visits.
template <class Visit>
void ForEachModule(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        (*static_cast<Visit*>(data))(LoadedModule(*info));
        return 0;
      },
      &visit);
}

// Visits only the module that holds an address, and reads no other's tables.
template <class Visit>
void ForModuleAt(uintptr_t address, Visit visit) {
  auto visit_if_holding = [&](const dl_phdr_info& info) {
    if (FindSegment(info.dlpi_phdr, info.dlpi_phnum, address - info.dlpi_addr) == nullptr) return 0;
    visit(info);
    return 1;
  };
  dl_iterate_phdr([](dl_phdr_info* info, size_t,
                     void* data) { return (*static_cast<decltype(visit_if_holding)*>(data))(*info); },
                  &visit_if_holding);
}

// Writes to a module that the loader has relocated, and leaves its pages protected as they were.
class ModuleWriter {
 public:
  explicit ModuleWriter(const LoadedModule& module) : module_(module) {}
  ~ModuleWriter() { Restore(); }
  ModuleWriter(const ModuleWriter&) = delete;
  ModuleWriter& operator=(const ModuleWriter&) = delete;

  const LoadedModule& module() const { return module_; }

  // False if the system forbids it.
  bool Write(uintptr_t& word, uintptr_t value) {
    const auto address = reinterpret_cast<uintptr_t>(&word);
    if (!open_.Holds(address)) {
      Restore();
      const Pages pages = ReadOnlyPagesAt(address);
      if (pages.Holds(address)) {
        if (!Protect(pages, pages.protection | PROT_WRITE)) return false;
        open_ = pages;
      }
    }
    __atomic_store_n(&word, value, __ATOMIC_RELEASE);
    return true;
  }

 private:
  struct Pages {
    uintptr_t start, end;
    int protection;

    bool Holds(uintptr_t address) const { return address >= start && address < end; }
  };

  Pages ReadOnlyPagesAt(uintptr_t address) const {
    const uintptr_t inside = getpagesize() - 1;
    const Segment* relro = module_.SegmentAt(address, PT_GNU_RELRO);
    const Segment* segment = relro != nullptr ? relro : module_.SegmentAt(address);
    if (segment == nullptr || (relro == nullptr && (segment->p_flags & PF_W) != 0)) return {};
    const uintptr_t start = module_.bias() + segment->p_vaddr;
    // The loader protects only those pages of relocated data that the segment fills to their end.
    const uintptr_t end = start + segment->p_memsz + (relro != nullptr ? 0 : inside);
    return {start & ~inside, end & ~inside,
            PROT_READ | ((segment->p_flags & PF_X) != 0 ? module_.CodeProtection() : 0)};
  }

  static bool Protect(const Pages& pages, int protection) {
    return syscall(SYS_mprotect, pages.start, pages.end - pages.start, protection) == 0;
  }

  void Restore() {
    if (open_.end != 0) Protect(open_, open_.protection);
    open_ = {};
  }

  const LoadedModule& module_;
  Pages open_{};
};

}  // namespace rankscope::probe
