#include "addon/symbols/live_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "arch/machine.h"

namespace rankscope::symbols {
namespace {

using arch::kReturnAddress;
using arch::kStackPointer;

constexpr uint64_t kMaxCopiedBytes = uint64_t{256} << 20;
constexpr std::string_view kDeleted = " (deleted)";

const char* NameOf(Dwfl_Module* module) {
  return dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
}

bool IsDeleted(std::string_view name) {
  return name.size() > kDeleted.size() && name.substr(name.size() - kDeleted.size()) == kDeleted;
}

// Unwinding needs only the loaded files, and looking for others may go to the network.
int FindNoDebugInfo(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/, Dwarf_Addr /*base*/,
                    const char* /*file*/, const char* /*link*/, GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

int GiveOwner(Dwfl_Module* /*module*/, void** data, const char* /*name*/, Dwarf_Addr /*start*/, void* owner) {
  *data = owner;
  return DWARF_CB_OK;
}

// On Arm, that of older C libraries has no unwinding table.
bool IsStartUpCode(Dwfl_Module* module, Dwarf_Addr address) {
  constexpr uint64_t kStartUpBytes = 64;
  Dwarf_Addr bias = 0;
  const Elf64_Ehdr* header = elf64_getehdr(dwfl_module_getelf(module, &bias));
  return header != nullptr && address - bias - header->e_entry < kStartUpBytes;
}

LiveProcess& Owner(void* data) { return *static_cast<LiveProcess*>(data); }

}  // namespace

std::string PathOf(Dwfl_Module* module) {
  const std::string name = NameOf(module);
  return name[0] != '/' ? "" : name.substr(0, name.size() - (IsDeleted(name) ? kDeleted.size() : 0));
}

LiveProcess::LiveProcess(pid_t pid)
    : pid_(pid), memory_(open(ProcPath(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC)) {
  if (memory_ < 0) throw std::system_error(errno, std::generic_category());
  try {
    Open();
  } catch (const std::exception&) {
    close(memory_);
    throw;
  }
}

LiveProcess::~LiveProcess() { close(memory_); }

void LiveProcess::Open() {
  static const Dwfl_Callbacks kModules{[](Dwfl_Module* module, void** owner, const char* name, Dwarf_Addr,
                                          char**, Elf**) { return Owner(*owner).OpenModule(module, name); },
                                       FindNoDebugInfo, nullptr, nullptr};
  static const Dwfl_Thread_Callbacks kThreads{
      [](Dwfl*, void*, void**) -> pid_t { return 0; },
      [](Dwfl*, pid_t, void* owner, void** thread) {
        *thread = owner;
        return true;
      },
      [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* owner) {
        return Owner(owner).ReadWord(address, *word);
      },
      [](Dwfl_Thread* thread, void* owner) {
        const auto& [instruction, stack, general] = *Owner(owner).thread_->registers();
        dwfl_thread_state_register_pc(thread, instruction);
        // The rule for unwinding out of a PLT entry reads it as a register.
        if (!arch::kHasLinkRegister) dwfl_thread_state_registers(thread, kReturnAddress, 1, &instruction);
        return general.empty() ? dwfl_thread_state_registers(thread, kStackPointer, 1, &stack)
                               : dwfl_thread_state_registers(thread, 0, general.size(), general.data());
      },
      nullptr,
      nullptr};
  dwfl_.reset(dwfl_begin(&kModules));
  const int error = dwfl_linux_proc_report(dwfl(), pid_);
  if (error > 0) throw std::system_error(error, std::generic_category());
  if (error < 0 || dwfl_report_end(dwfl(), nullptr, nullptr) != 0 ||
      dwfl_getmodules(dwfl(), GiveOwner, this, 0) != 0 ||
      !dwfl_attach_state(dwfl(), nullptr, pid_, &kThreads, this))
    throw std::runtime_error(dwfl_errmsg(-1));
}

void LiveProcess::Unwind(const HeldThread& thread, int (*visit)(Dwfl_Frame*, void*), void* data) {
  thread_ = &thread;
  pages_.clear();
  outermost_ = 0;
  auto note_and_visit = [&](Dwfl_Frame* frame) {
    const Dwarf_Addr inner = outermost_;
    dwfl_frame_pc(frame, &outermost_, nullptr);
    // Without a table, libdw guesses that the start-up code is its own caller.
    if (outermost_ == inner && IsStartUpCode(dwfl_addrmodule(dwfl(), inner - 1), inner - 1))
      return int{DWARF_CB_ABORT};
    return visit(frame, data);
  };
  dwfl_getthread_frames(
      dwfl(), thread.id(),
      [](Dwfl_Frame* frame, void* step) { return (*static_cast<decltype(note_and_visit)*>(step))(frame); },
      &note_and_visit);
}

// The unwinding table of a thread's first function says that it has no return address.
bool LiveProcess::WasCut() const {
  Dwarf_Addr bias = 0;
  Dwfl_Module* module = dwfl_addrmodule(dwfl(), outermost_ - 1);
  Dwarf_CFI* table = dwfl_module_eh_cfi(module, &bias);
  Dwarf_Frame* rules = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, outermost_ - 1 - bias, &rules) != 0)
    return !IsStartUpCode(module, outermost_ - 1);
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  const bool is_first = dwarf_frame_register(rules, kReturnAddress, room.data(), &operations, &count) == 0 &&
                        count == 0 && operations != nullptr;
  std::free(rules);
  return !is_first;
}

bool LiveProcess::ReadWord(uint64_t address, uint64_t& word) {
  const uint64_t within = address % kPageBytes;
  if (within + sizeof word > kPageBytes) return false;
  const auto [page, is_new] = pages_.try_emplace(address - within);
  if (is_new &&
      pread(memory_, page->second.data(), kPageBytes, static_cast<off_t>(page->first)) != kPageBytes) {
    pages_.erase(page);
    return false;
  }
  memcpy(&word, &page->second[within], sizeof word);
  // Only saved addresses matter to unwinding, and libdw before 0.192 leaves their signatures on.
  word = arch::WithoutSignature(word);
  return true;
}

// Through the process's own root, since it may run in a container.
int LiveProcess::OpenModule(Dwfl_Module* module, const std::string& name) const {
  if (name[0] != '/' || IsDeleted(name)) return CopyFromMemory(module);
  const std::string path = ProcPath(pid_, "root" + name);
  // Merely opening a device can have an effect.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return -1;
  return open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

// For the kernel's code, and a program that has been rebuilt while it runs. The unwinding tables are found
// through the program headers, and lie as in the file.
int LiveProcess::CopyFromMemory(Dwfl_Module* module) const {
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  const char* name = dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
  Elf64_Ehdr header{};
  if (end - start > kMaxCopiedBytes ||
      pread(memory_, &header, sizeof header, static_cast<off_t>(start)) <= 0 ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return -1;
  std::string image(end - start, '\0');
  if (pread(memory_, image.data(), image.size(), static_cast<off_t>(start)) <= 0) return -1;
  if (IsDeleted(name)) {
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(image.data(), &header, sizeof header);
  }
  const int copy = memfd_create("module", MFD_CLOEXEC);
  if (copy < 0 || write(copy, image.data(), image.size()) > 0) return copy;
  close(copy);
  return -1;
}

}  // namespace rankscope::symbols
