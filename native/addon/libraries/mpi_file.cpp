#include "addon/libraries/mpi_file.h"

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>

#include "addon/reader/file.h"
#include "mpi_exports.h"

namespace rankscope::libraries {
namespace {

// Far above what a linker writes. They bound the work on a damaged file.
constexpr uint64_t kMaxDynamicEntries = 4096;
constexpr int kMaxChain = 4096;

// Looks names up in a file's hash table, as the loader would. Throws where the file ends too soon.
class ExportTable {
 public:
  explicit ExportTable(const reader::File& file) : file_(file) {
    const auto header = file.Read<Elf64_Ehdr>(0);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return;
    segments_ = file.ReadArray<Elf64_Phdr>(header.e_phoff, header.e_phnum);
    const auto dynamic = std::find_if(segments_.begin(), segments_.end(),
                                      [](const Elf64_Phdr& segment) { return segment.p_type == PT_DYNAMIC; });
    if (dynamic == segments_.end()) return;
    const uint64_t count = std::min(dynamic->p_filesz / sizeof(Elf64_Dyn), kMaxDynamicEntries);
    for (const Elf64_Dyn& entry : file.ReadArray<Elf64_Dyn>(dynamic->p_offset, count))
      dynamic_.emplace(entry.d_tag, entry.d_un.d_ptr);
  }

  // A program may export MPI's names too: those that it has linked statically, and copies of its objects.
  bool IsLibrary() const { return dynamic_.count(DT_SONAME) != 0; }

  bool Has(std::string_view name) const {
    return dynamic_.count(DT_GNU_HASH) != 0 ? HasByGnuHash(name) : HasByOldHash(name);
  }

 private:
  uint64_t OffsetOf(int64_t tag) const {
    const uint64_t address = dynamic_.at(tag);
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
        return address - segment.p_vaddr + segment.p_offset;
    }
    file_.Reject("has a table outside its segments");
  }

  uint32_t Word(uint64_t table, uint64_t index) const {
    return file_.Read<uint32_t>(table + index * sizeof(uint32_t));
  }

  bool Defines(uint64_t index, std::string_view name) const {
    const auto symbol = file_.Read<Elf64_Sym>(OffsetOf(DT_SYMTAB) + index * sizeof(Elf64_Sym));
    const auto text = file_.ReadArray<char>(OffsetOf(DT_STRTAB) + symbol.st_name, name.size() + 1);
    return symbol.st_shndx != SHN_UNDEF && text.back() == '\0' && name == text.data();
  }

  // The table starts with its number of buckets, its first symbol and the words in its filter.
  bool HasByGnuHash(std::string_view name) const {
    uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
    const uint64_t table = OffsetOf(DT_GNU_HASH);
    const uint32_t buckets = Word(table, 0);
    if (buckets == 0) return false;
    const uint64_t first_bucket = 4 + uint64_t{Word(table, 2)} * 2;
    const uint64_t chains = first_bucket + buckets - Word(table, 1);
    uint64_t index = Word(table, first_bucket + hash % buckets);
    for (int step = 0; index != 0 && step < kMaxChain; ++step, ++index) {
      const uint32_t link = Word(table, chains + index);
      if ((link | 1) == (hash | 1) && Defines(index, name)) return true;
      if ((link & 1) != 0) break;
    }
    return false;
  }

  // This one starts with its numbers of buckets and of symbols.
  bool HasByOldHash(std::string_view name) const {
    uint32_t hash = 0;
    for (const char letter : name) {
      hash = (hash << 4) + static_cast<uint8_t>(letter);
      hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }
    const uint64_t table = OffsetOf(DT_HASH);
    const uint64_t buckets = Word(table, 0);
    uint32_t index = buckets == 0 ? 0 : Word(table, 2 + hash % buckets);
    for (int step = 0; index != 0 && step < kMaxChain; ++step, index = Word(table, 2 + buckets + index)) {
      if (Defines(index, name)) return true;
    }
    return false;
  }

  const reader::File& file_;
  std::vector<Elf64_Phdr> segments_;
  std::map<int64_t, uint64_t> dynamic_;
};

}  // namespace

MpiPart MpiPartOf(const std::string& path) {
  // A path may come from a recording, and to open a device may have effects.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return MpiPart::kUnreadable;
  try {
    const reader::File file(path);
    const ExportTable table(file);
    const auto exports = [&table](const char* name) { return table.Has(name); };
    if (!table.IsLibrary()) return MpiPart::kNone;
    if (!IsMpiLibrary(exports)) return IsMpiBinding(exports) ? MpiPart::kBinding : MpiPart::kNone;
    if (exports(kHasOpenMpiAbi)) return MpiPart::kOpenMpi;
    return exports(kHasMpichAbi) || exports(kMadeFromMpich) ? MpiPart::kMpich : MpiPart::kOther;
  } catch (const std::exception&) {
    return MpiPart::kUnreadable;
  }
}

}  // namespace rankscope::libraries
