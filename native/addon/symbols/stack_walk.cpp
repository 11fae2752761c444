#include "addon/symbols/stack_walk.h"

#include <elfutils/libdwfl.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "addon/symbols/json.h"

namespace rankscope::symbols {
namespace {

constexpr size_t kMaxFrames = 128;

struct Frame {
  std::string module;
  std::string build_id;
  uint64_t offset;
};

struct ThreadStack {
  std::vector<Frame> frames;
};

Frame Locate(Dwfl* dwfl, Dwarf_Addr return_address) {
  Dwfl_Module* module = dwfl_addrmodule(dwfl, return_address - 1);
  GElf_Addr bias = 0;
  if (module == nullptr || dwfl_module_getelf(module, &bias) == nullptr) return {"", "", return_address};
  const unsigned char* bits = nullptr;
  GElf_Addr unused = 0;
  const int length = dwfl_module_build_id(module, &bits, &unused);
  std::string build_id;
  for (int index = 0; index < length; ++index) {
    for (const int nibble : {bits[index] >> 4, bits[index] & 15}) build_id += "0123456789abcdef"[nibble];
  }
  const char* name = dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  // The kernel's own code has no file.
  return {name != nullptr && name[0] == '/' ? name : "", build_id, return_address - bias};
}

int CollectFrame(Dwfl_Frame* frame, void* data) {
  auto& frames = static_cast<ThreadStack*>(data)->frames;
  Dwarf_Addr address = 0;
  bool interrupted = false;
  if (!dwfl_frame_pc(frame, &address, &interrupted)) return DWARF_CB_ABORT;
  frames.push_back(Locate(dwfl_thread_dwfl(dwfl_frame_thread(frame)), address + (interrupted ? 1 : 0)));
  return frames.size() == kMaxFrames ? DWARF_CB_ABORT : DWARF_CB_OK;
}

struct Walk {
  std::vector<ThreadStack> threads;
  std::string failure;
};

int CollectThread(Dwfl_Thread* thread, void* data) {
  auto& walk = *static_cast<Walk*>(data);
  ThreadStack stack;
  dwfl_thread_getframes(thread, CollectFrame, &stack);
  if (stack.frames.empty()) {
    walk.failure = dwfl_errmsg(-1);
  } else {
    walk.threads.push_back(std::move(stack));
  }
  return DWARF_CB_OK;
}

// Unwinding needs only the loaded files, and looking for others may go to the network.
int FindNoDebugInfo(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/, Dwarf_Addr /*base*/,
                    const char* /*file*/, const char* /*link*/, GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

std::vector<ThreadStack> WalkThreads(pid_t pid) {
  static const Dwfl_Callbacks kCallbacks{dwfl_linux_proc_find_elf, FindNoDebugInfo, nullptr, nullptr};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl(dwfl_begin(&kCallbacks), dwfl_end);
  int error = dwfl_linux_proc_report(dwfl.get(), pid);
  if (error == 0) error = dwfl_report_end(dwfl.get(), nullptr, nullptr);
  if (error == 0) error = dwfl_linux_proc_attach(dwfl.get(), pid, false);
  if (error != 0)
    throw std::runtime_error(error > 0 ? std::generic_category().message(error) : dwfl_errmsg(-1));
  Walk walk;
  dwfl_getthreads(dwfl.get(), CollectThread, &walk);
  if (walk.threads.empty()) throw std::runtime_error(walk.failure.empty() ? "no thread" : walk.failure);
  return std::move(walk.threads);
}

}  // namespace

std::string WalkStacks(pid_t pid) {
  std::vector<Json> threads;
  for (const ThreadStack& thread : WalkThreads(pid)) {
    std::vector<Json> frames;
    frames.reserve(thread.frames.size());
    for (const Frame& frame : thread.frames) {
      frames.push_back(JsonObject()
                           .Set("module", frame.module)
                           .Set("buildId", frame.build_id)
                           .Set("offset", frame.offset)
                           .Done());
    }
    threads.push_back(ToJson(frames));
  }
  return ToJson(threads).text;
}

}  // namespace rankscope::symbols
