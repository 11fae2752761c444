#pragma once

#include <elfutils/libdwfl.h>

#include <array>
#include <map>
#include <memory>

#include "addon/symbols/held_thread.h"

namespace rankscope::symbols {

// Another process's modules and memory, for libdw to unwind. libdw's own way to them would use PTRACE_ATTACH.
class LiveProcess {
 public:
  // Throws `std::system_error` if the system refuses.
  explicit LiveProcess(pid_t pid);
  ~LiveProcess();
  LiveProcess(const LiveProcess&) = delete;
  LiveProcess& operator=(const LiveProcess&) = delete;

  // Calls `visit` for each frame of a thread whose registers are known, innermost first.
  void Unwind(const HeldThread& thread, int (*visit)(Dwfl_Frame*, void*), void* data);

  // Whether the last unwinding stopped short of the thread's first function.
  bool WasCut() const;

  pid_t pid() const { return pid_; }
  Dwfl* dwfl() const { return dwfl_.get(); }

 private:
  static constexpr size_t kPageBytes = 4096;
  using Page = std::array<char, kPageBytes>;

  void Open();
  bool ReadWord(uint64_t address, uint64_t& word);
  int OpenModule(Dwfl_Module* module, const std::string& name) const;
  int CopyFromMemory(Dwfl_Module* module) const;

  pid_t pid_;
  int memory_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl_{nullptr, dwfl_end};
  const HeldThread* thread_ = nullptr;
  Dwarf_Addr outermost_ = 0;
  std::map<uint64_t, Page> pages_;
};

// A module's file as the process loaded it. Empty for the kernel's own code, which has none.
std::string PathOf(Dwfl_Module* module);

}  // namespace rankscope::symbols
