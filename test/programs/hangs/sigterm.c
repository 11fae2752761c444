// A program that passes SIGTERM on to whatever handled it before, as a checkpointing library does.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

static struct sigaction before;
static volatile sig_atomic_t saved;

static void save(int signal) {
  saved = 1;
  if (before.sa_handler != SIG_DFL) before.sa_handler(signal);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  signal(SIGTERM, SIG_DFL);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("default: %d\n", signal(SIGTERM, SIG_DFL) == SIG_DFL);
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = save}, &before);
  MPI_Barrier(MPI_COMM_WORLD);
  raise(SIGTERM);
  printf("saved: %d\n", saved);
  return MPI_Finalize();
}
