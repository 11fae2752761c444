// A library's own function, which no tool intercepts. The benchmarks use this too.
#pragma once

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
