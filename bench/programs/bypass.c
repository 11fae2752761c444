// A library for ping_pong.py, which lets mpi4py's calls of MPI_Send and MPI_Recv go around any tool and back.
#define _GNU_SOURCE
#include <sys/mman.h>
#include <unistd.h>

#include "direct.h"

static struct {
  void** slot;
  void* other;
} imports[2];

// The word through which a module calls a function, made writable.
static void** slot_of(const struct link_map* module, const char* name) {
  ElfW(Addr) tables[DT_NUM] = {0};
  for (const ElfW(Dyn)* entry = module->l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag < DT_NUM) tables[entry->d_tag] = entry->d_un.d_ptr;
  }
  const ElfW(Sym)* symbols = (const ElfW(Sym)*)tables[DT_SYMTAB];
  const ElfW(Rela)* relocations = (const ElfW(Rela)*)tables[DT_JMPREL];
  for (size_t index = 0; index < tables[DT_PLTRELSZ] / sizeof *relocations; index++) {
    const ElfW(Sym)* symbol = symbols + ELF64_R_SYM(relocations[index].r_info);
    if (strcmp((const char*)tables[DT_STRTAB] + symbol->st_name, name) != 0) continue;
    const ElfW(Addr) slot = module->l_addr + relocations[index].r_offset;
    if (mprotect((void*)(slot & -getpagesize()), 1, PROT_READ | PROT_WRITE) != 0) abort();
    return (void**)slot;
  }
  abort();
}

void prepare(const char* extension, const char* library) {
  struct link_map* module;
  if (dlinfo(dlopen(extension, RTLD_NOW | RTLD_NOLOAD), RTLD_DI_LINKMAP, &module) != 0) abort();
  const struct entry_points direct = direct_entry_points(library);
  imports[0].slot = slot_of(module, "MPI_Send");
  imports[0].other = (void*)direct.send;
  imports[1].slot = slot_of(module, "MPI_Recv");
  imports[1].other = (void*)direct.receive;
}

void toggle(void) {
  for (int index = 0; index < 2; index++) {
    void* current = *imports[index].slot;
    *imports[index].slot = imports[index].other;
    imports[index].other = current;
  }
}
