/* Correct. Reaches MPI in each way that the loader offers, and uses a large count where the library has it.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdio.h>

extern int MPI_Bcast_c(void*, MPI_Count, MPI_Datatype, int, MPI_Comm) __attribute__((weak));
extern int MPI_Barrier(MPI_Comm) __attribute__((weak));

static int (*const volatile table[])(MPI_Comm) = {MPI_Barrier, PMPI_Barrier};
static int (*early)(MPI_Comm);

__attribute__((constructor)) static void start(void) { early = MPI_Barrier; }

static void describe(void* function) {
  Dl_info info, same;
  const ElfW(Sym) * symbol;
  const struct link_map* library;
  dladdr(function, &info);
  dladdr1(function, &same, (void**)&symbol, RTLD_DL_SYMENT);
  dladdr1(function, &same, (void**)&library, RTLD_DL_LINKMAP);
  printf("%s in %s: %d %d %d\n", info.dli_sname, info.dli_fname, info.dli_saddr == function,
         same.dli_sname == info.dli_sname,
         symbol && library->l_addr + symbol->st_value == (ElfW(Addr))function);
}

int main(int argc, char** argv) {
  int value = 1;
  MPI_Init(&argc, &argv);
  int (*found)(MPI_Comm) = dlsym(RTLD_DEFAULT, "MPI_Barrier");
  MPI_Barrier(MPI_COMM_WORLD);
  table[0](MPI_COMM_WORLD);
  table[1](MPI_COMM_WORLD);
  early(MPI_COMM_WORLD);
  found(MPI_COMM_WORLD);
  if (MPI_Bcast_c) MPI_Bcast_c(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  printf("large counts %d, one address %d\n", MPI_Bcast_c != NULL, found == early && found == table[0]);
  describe(dlsym(RTLD_DEFAULT, "MPI_Abort"));
  return MPI_Finalize();
}
