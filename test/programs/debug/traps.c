// traps raise|instruction [handled]: a SIGTRAP of the program's own.
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

static void leave(int signal) { _exit(40 + signal); }

int main(int argc, char** argv) {
  if (argc > 2) signal(SIGTRAP, leave);
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  if (argv[1][0] == 'r') raise(SIGTRAP);
  if (argv[1][0] == 'i') __asm__("int3");
  return MPI_Finalize();
}
