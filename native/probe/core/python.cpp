#include "probe/core/python.h"

#include <dlfcn.h>

#include <cstdio>

#include "probe/core/code.h"
#include "probe/core/process.h"
#include "probe/loaded_module.h"

namespace rankscope::probe {
namespace {

constexpr int kDeathBits = 12;

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK bool has_told_user;
uint64_t loads_searched;
bool is_found;  // Publishes the variables below.
python::Interpreter interpreter;
uintptr_t (*this_thread_state)();
const uintptr_t* finalizing_thread;
void (*free_code)(void*);
char first_folder[PATH_MAX];
const char* inherited_folder;

// A code object may take the address of one that was freed, as after `exec`. Each death changes one of these.
uint64_t deaths[1 << kDeathBits];

uint64_t& DeathsAt(uintptr_t code) { return deaths[code * kGoldenRatio >> (64 - kDeathBits)]; }

// Sub-interpreters with a GIL of their own may call it at the same time.
void OnCodeFreed(void* code) {
  __atomic_add_fetch(&DeathsAt(reinterpret_cast<uintptr_t>(code)), kGoldenRatio, __ATOMIC_RELAXED);
  free_code(code);
}

// The first definition in the loader's order, also in a library that was loaded privately.
python::Range FindSymbol(const char* name) {
  python::Range found{};
  ForEachModule([&](const LoadedModule& module) {
    const Symbol* symbol = found.start == 0 ? module.Find(name) : nullptr;
    if (symbol != nullptr) found = {module.AddressOf(*symbol), symbol->st_size};
  });
  return found;
}

uint64_t CountLoads() {
  uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        *static_cast<uint64_t*>(data) = info->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

// Takes in all of the code of a file that is only the interpreter, and keeps the file loaded.
void AdoptFile(python::Interpreter& found) {
  const char* library = "";
  ForEachModule([&](const LoadedModule& module) {
    const Segment* code = module.SegmentAt(found.evaluator.start);
    if (code == nullptr) return;
    library = module.path();
    if (python::IsInterpreterFile(library[0] == '\0' ? ExecutablePath() : library))
      found.own_code = {module.bias() + code->p_vaddr, code->p_memsz};
  });
  if (library[0] != '\0') dlopen(library, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void Search() {
  const uint64_t loads = CountLoads();
  if (loads == LoadAcquire(loads_searched)) return;
  CheckedMemory memory;
  python::Interpreter found = python::FindInterpreter(memory, FindSymbol);
  const uintptr_t thread_state =
      found.layout == nullptr ? 0 : FindPythonSymbol("PyGILState_GetThisThreadState");
  if (thread_state == 0) {
    found.layout = nullptr;
  } else {
    AdoptFile(found);
  }
  // Only now: the loader's lock must not be taken under this one.
  const Lock lock(mutex);
  if (found.build == nullptr) return StoreRelease(loads_searched, loads);
  if (is_found) return;
  if (found.layout != nullptr) {
    this_thread_state = reinterpret_cast<uintptr_t (*)()>(thread_state);
    finalizing_thread = reinterpret_cast<const uintptr_t*>(
        found.runtime + python::RuntimeOffset(memory, found, found.layout->runtime.finalizing));
    auto& slot = *reinterpret_cast<void (**)(void*)>(found.code_type + python::kTypeDealloc);
    free_code = slot;
    StoreRelease(slot, OnCodeFreed);
    if (getcwd(first_folder, sizeof first_folder) == nullptr) first_folder[0] = '\0';
    if (const char* folder = getenv("PWD")) inherited_folder = strdup(folder);
  }
  interpreter = found;
  StoreRelease(is_found, true);
}

// Once the interpreter shuts down, it frees the states of all threads but the one that does so.
RANKSCOPE_INLINE uintptr_t ThreadState() {
  const uintptr_t state = this_thread_state();
  const uintptr_t finalizing = LoadAcquire(*finalizing_thread);
  return finalizing == 0 || finalizing == state ? state : 0;
}

struct UncheckedMemory {
  RANKSCOPE_INLINE static bool Read(uintptr_t address, void* to, size_t size) {
    memcpy(to, reinterpret_cast<const void*>(address), size);
    return true;
  }
};

RANKSCOPE_INLINE uint64_t Stir(uint64_t hash, uint64_t value) {
  return ((hash << 27 | hash >> 37) ^ value) * kGoldenRatio;
}

}  // namespace

bool CheckedMemory::Read(uintptr_t address, void* to, size_t size) {
  if (address + size < address) return false;
  for (uintptr_t page = address / kPageSize; page <= (address + size - 1) / kPageSize; ++page) {
    uintptr_t& known = readable_[page % kRemembered];
    if (known != page + 1 && !IsPageReadable(page * kPageSize)) return false;
    known = page + 1;
  }
  return UncheckedMemory::Read(address, to, size);
}

const python::Interpreter& Python() { return interpreter; }

uintptr_t FindPythonSymbol(const char* name) { return FindSymbol(name).start; }

void TellOfUnknownPython() {
  if (__atomic_exchange_n(&has_told_user, true, __ATOMIC_RELAXED)) return;
  char name[64];
  (void)snprintf(name, sizeof name, interpreter.version == 0 ? "%s" : "%s %u.%u", interpreter.build,
                 interpreter.version >> 24, interpreter.version >> 16 & 0xff);
  MetadataRecord("python.unknown").Text("build", name).Write();
}

bool FindPython() {
  if (!LoadAcquire(is_found)) Search();
  if (!LoadAcquire(is_found)) return false;
  if (interpreter.layout == nullptr) TellOfUnknownPython();
  return interpreter.layout != nullptr;
}

bool ReadPythonStack(python::Stack& stack) {
  stack.depth = 0;
  if (!LoadAcquire(is_found) || interpreter.layout == nullptr) return false;
  const uintptr_t state = ThreadState();
  CheckedMemory memory;
  if (state == 0 || python::ReadStack(memory, interpreter, state, stack)) return true;
  stack.depth = 0;
  return false;
}

uint64_t HashPythonStack(uint64_t seed) {
  uint64_t hash = seed * kGoldenRatio;
  const uintptr_t state = ThreadState();
  if (state == 0) return hash;
  UncheckedMemory memory;
  const python::Layout& layout = *interpreter.layout;
  const uintptr_t instruction_bits = layout.minor < 11 ? UINT32_MAX : UINTPTR_MAX;
  // Frames come and go at any address, a generator's above all, so only what they run counts.
  uintptr_t frame = python::CurrentFrame(memory, layout, state);
  for (int step = 0; frame != 0 && step < 2 * python::kMaxFrames; ++step) {
    const uintptr_t code = python::Load(memory, frame + layout.frame.code) & ~python::kReferenceTags;
    const uintptr_t instruction = python::Load(memory, frame + layout.frame.instruction) & instruction_bits;
    hash = Stir(hash, Mix(instruction) + code + __atomic_load_n(&DeathsAt(code), __ATOMIC_RELAXED));
    frame = python::Load(memory, frame + layout.frame.previous);
  }
  return hash;
}

void ReadPythonSource(const python::Frame& frame, python::Source& source) {
  CheckedMemory memory;
  python::ReadSource(memory, *interpreter.layout, frame, source);
  // `python -m mpi4py script.py` keeps the path as it was typed, and the script may have left that folder.
  python::MakeAbsolute(source.file, {first_folder, inherited_folder});
}

void AddPythonSource(MetadataRecord& metadata, const python::Source& source) {
  metadata.Text("file", source.file).Number("line", source.line).Text("function", source.function);
}

}  // namespace rankscope::probe
