// The MPI library's own functions, which no tool intercepts.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry_points {
  __typeof__(&MPI_Send) send;
  __typeof__(&MPI_Recv) receive;
  __typeof__(&MPI_Allreduce) allreduce;
  __typeof__(&MPI_Put) put;
  __typeof__(&MPI_Win_flush) flush;
};

// The probe redirects the symbols of the loaded library, so dlsym would not do: the value is read from the
// file.
static void* direct_function(const struct link_map* library, const char* name) {
  const ElfW(Sym)* symbol = NULL;
  const char* names = NULL;
  for (const ElfW(Dyn)* entry = library->l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_SYMTAB) symbol = (const ElfW(Sym)*)entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRTAB) names = (const char*)entry->d_un.d_ptr;
  }
  while (strcmp(names + symbol->st_name, name) != 0) symbol++;
  ElfW(Sym) original;
  FILE* file = fopen(library->l_name, "r");
  fseek(file, (long)((ElfW(Addr))symbol - library->l_addr), SEEK_SET);
  if (fread(&original, sizeof original, 1, file) != 1) abort();
  fclose(file);
  return (void*)(library->l_addr + original.st_value);
}

static const struct link_map* loaded_library(const char* name) {
  void* handle = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
  struct link_map* library;
  if (handle == NULL || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0) abort();
  return library;
}

static inline struct entry_points direct_entry_points(const char* library_name) {
  const struct link_map* library = loaded_library(library_name);
  return (struct entry_points){direct_function(library, "PMPI_Send"), direct_function(library, "PMPI_Recv"),
                               direct_function(library, "PMPI_Allreduce"),
                               direct_function(library, "PMPI_Put"),
                               direct_function(library, "PMPI_Win_flush")};
}

static inline int by_size(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}
