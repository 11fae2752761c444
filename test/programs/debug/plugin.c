// plugin LIBRARY: loads scale.c as it runs, after a command of the shell.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);                                         // INIT
  int status = system("exit 3");                                  // SYSTEM
  int (*scale)(int) = dlsym(dlopen(argv[1], RTLD_NOW), "scale");  // LOAD
  printf("scaled %d\n", scale(WEXITSTATUS(status)));              // CALL
  while (getchar() != '\n') status++;
  return MPI_Finalize();  // LAST
}
