#include "addon/symbols/python_stacks.h"

#include <sys/uio.h>

#include <sstream>
#include <string_view>

#include "addon/symbols/live_process.h"

namespace rankscope::symbols {
namespace {

// Where glibc keeps a thread's number in its pthread_t. CPython itself keeps the number only from 3.11 on.
constexpr uintptr_t kThreadNumber = 0x2d0;

struct ProcessMemory {
  pid_t pid;

  bool Read(uintptr_t address, void* to, size_t size) const {
    const iovec local{to, size};
    const iovec remote{reinterpret_cast<void*>(address), size};
    return process_vm_readv(pid, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
  }
};

// The number that a thread has for its own process, which differs in a container.
pid_t OwnNumberOf(pid_t thread) {
  std::istringstream status(ReadText(ProcPath(thread, "status")));
  for (std::string line; std::getline(status, line);) {
    if (line.rfind("NSpid:", 0) == 0) return std::stoi(line.substr(line.rfind('\t')));
  }
  return thread;
}

struct Exports {
  std::string program;
  std::map<std::string_view, python::Range> symbols;
  python::Range interpreter_file{};
};

int CollectExports(Dwfl_Module* module, void** /*unused*/, const char* /*name*/, Dwarf_Addr start,
                   void* data) {
  const std::string path = PathOf(module);
  auto& exports = *static_cast<Exports*>(data);
  const bool is_program = exports.program == path || exports.program == path + " (deleted)";
  const bool is_interpreter = python::IsInterpreterFile(path.c_str());
  if (!is_program && !is_interpreter) return DWARF_CB_OK;
  for (int index = dwfl_module_getsymtab(module) - 1; index > 0; --index) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    GElf_Word section = SHN_UNDEF;
    const char* text = dwfl_module_getsym_info(module, index, &symbol, &address, &section, nullptr, nullptr);
    const std::string_view name = text == nullptr || section == SHN_UNDEF ? "" : text;
    if (name.rfind("Py", 0) != 0 && name.rfind("_Py", 0) != 0) continue;
    // A program has its own copy of a library's variables that it names.
    if (is_program || exports.symbols.count(name) == 0) exports.symbols[name] = {address, symbol.st_size};
    if (name == python::kEvaluator && is_interpreter) {
      Dwarf_Addr end = start;
      dwfl_module_info(module, nullptr, nullptr, &end, nullptr, nullptr, nullptr, nullptr);
      exports.interpreter_file = {start, end - start};
    }
  }
  return DWARF_CB_OK;
}

}  // namespace

PythonProcess::PythonProcess(Dwfl* dwfl, pid_t pid) : pid_(pid) {
  Exports exports{ReadLink(ProcPath(pid, "exe")), {}};
  dwfl_getmodules(dwfl, CollectExports, &exports, 0);
  ProcessMemory memory{pid};
  interpreter_ = python::FindInterpreter(memory, [&](const char* name) { return exports.symbols[name]; });
  if (exports.interpreter_file.size != 0) interpreter_.own_code = exports.interpreter_file;
  if (interpreter_.layout == nullptr) return;
  python::ForEachThreadState(memory, interpreter_, [&](uintptr_t state, uintptr_t pthread) {
    thread_states_[python::Load<pid_t>(memory, pthread + kThreadNumber)].push_back(state);
  });
}

std::vector<Json> PythonProcess::AddFrames(pid_t thread, const std::vector<Json>& native,
                                           const std::vector<uint64_t>& addresses) const {
  const auto states =
      thread_states_.empty() ? thread_states_.end() : thread_states_.find(OwnNumberOf(thread));
  if (states == thread_states_.end()) return native;
  ProcessMemory memory{pid_};
  python::Stack stack{};
  for (const uintptr_t state : states->second) python::ReadStack(memory, interpreter_, state, stack);

  const std::string folder = ReadLink(ProcPath(pid_, "cwd"));
  std::vector<Json> merged;
  const auto add_python = [&](const python::Frame& frame) {
    python::Source source{};
    python::ReadSource(memory, *interpreter_.layout, frame, source);
    python::MakeAbsolute(source.file, {folder.c_str()});
    merged.push_back(JsonObject()
                         .Set("file", std::string(source.file))
                         .Set("line", int64_t{source.line})
                         .Set("function", std::string(source.function))
                         .Done());
  };
  python::MergeFrames(
      interpreter_, stack, static_cast<int>(native.size()), [&](int index) { return addresses[index]; },
      [&](int index) { merged.push_back(native[index]); }, add_python);
  return merged;
}

}  // namespace rankscope::symbols
