#include "probe/mpi/aborts.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <cstdio>

#include "probe/core/crash.h"

// A library that aborts on an error has the launcher kill all ranks at once, so that afterwards the rank at
// fault looks like any other. An error handler of the probe's would be visible to the program. Instead the
// probe redirects one call that the library makes on its way out.

namespace rankscope::probe::mpi {
namespace {

#ifdef OPEN_MPI
constexpr const char* kLastStep = "ompi_mpi_abort";
int (*last_step)(void*, int);

int NoteLastStep(void* communicator, int code) {
  NoteCrash(CrashCause::kMpiError, code);
  return last_step(communicator, code);
}
#else
// MPICH exports nothing on that path, but it flushes its message. The note of a mere warning goes stale with
// the next call.
constexpr const char* kLastStep = "fflush";
int (*last_step)(FILE*);

int NoteLastStep(FILE* stream) {
  const bool inside_call = this_thread != nullptr && this_thread->file->header.current_counter != 0;
  if (stream == stderr && inside_call) NoteCrash(CrashCause::kMpiError, 0);
  return last_step(stream);
}
#endif

struct Tables {
  const ElfW(Sym) * symbols;
  const char* names;
  const ElfW(Rela) * relocations[2];
  size_t sizes[2];
};

Tables TablesOf(const link_map& module) {
  Tables tables{};
  for (const ElfW(Dyn)* entry = module.l_ld; entry->d_tag != DT_NULL; ++entry) {
    const ElfW(Addr) value = entry->d_un.d_ptr;
    // Whether the loader has made these absolute depends on the C library.
    const ElfW(Addr) address = value < module.l_addr ? value + module.l_addr : value;
    const ElfW(Sxword) tag = entry->d_tag;
    if (tag == DT_SYMTAB) tables.symbols = reinterpret_cast<const ElfW(Sym)*>(address);
    if (tag == DT_STRTAB) tables.names = reinterpret_cast<const char*>(address);
    if (tag == DT_RELA || tag == DT_JMPREL)
      tables.relocations[tag == DT_RELA ? 0 : 1] = reinterpret_cast<const ElfW(Rela)*>(address);
    if (tag == DT_RELASZ || tag == DT_PLTRELSZ) tables.sizes[tag == DT_RELASZ ? 0 : 1] = value;
  }
  return tables;
}

// The entry of the global offset table through which a module calls a function, or null.
void** FindImport(const link_map& module, const char* name) {
  const Tables tables = TablesOf(module);
  for (int table = 0; table < 2; ++table) {
    for (size_t index = 0; index < tables.sizes[table] / sizeof(ElfW(Rela)); ++index) {
      const ElfW(Rela)& relocation = tables.relocations[table][index];
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
          strcmp(tables.names + tables.symbols[ELF64_R_SYM(relocation.r_info)].st_name, name) == 0) {
        return reinterpret_cast<void**>(module.l_addr + relocation.r_offset);
      }
    }
  }
  return nullptr;
}

void RedirectLastStep() {
  Dl_info info{};
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(library.Comm_rank), &info, reinterpret_cast<void**>(&module),
          RTLD_DL_LINKMAP);
  void** entry = module == nullptr ? nullptr : FindImport(*module, kLastStep);
  last_step = reinterpret_cast<decltype(last_step)>(FindObject(kLastStep));
  if (entry == nullptr || last_step == nullptr) return;
  // The page stays writable, since the loader may still have entries to fill in on it.
  void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(entry) & ~(Thread::kPageSize - 1));
  if (mprotect(page, Thread::kPageSize, PROT_READ | PROT_WRITE) == 0)
    Publish(*entry, reinterpret_cast<void*>(NoteLastStep));
}

}  // namespace

int Abort(const Intercepted& mpi, Caller caller, MPI_Comm comm, int code) {
  CallScope scope(mpi.function, caller);
  if (scope) scope.Begin();
  NoteCrash(CrashCause::kAbort, code);
  const int result = mpi.Call(comm, code);
  if (scope) scope.End(result);
  return result;
}

void WatchForAborts() {
  WatchForSignals();
  RedirectLastStep();
}

}  // namespace rankscope::probe::mpi
