// For 2 ranks. The function misbehaves in four ways, but only when a copy of the process calls it.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static pid_t own_pid;
static int* shared_calls;
static volatile sig_atomic_t signals;
static enum { kPrints, kWritesShared, kAborts, kHangs } habit;

static void count_signal(int number) { signals++; }

static void add(void* in, void* inout, int* count, MPI_Datatype* type) {
  if (getpid() != own_pid) {
    if (habit == kPrints) dprintf(STDOUT_FILENO, "from the replay\n");
    if (habit == kWritesShared) ++*shared_calls;
    if (habit == kAborts) abort();
    while (habit == kHangs) pause();
  }
  *(int*)inout += *(int*)in;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  own_pid = getpid();
  shared_calls = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  signal(SIGCHLD, count_signal);
  MPI_Op op;
  MPI_Op_create(add, 1, &op);
  int total = 0;
  for (habit = kPrints; habit <= kHangs; habit++) {
    int one = 1, sum;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, op, MPI_COMM_WORLD);
    total += sum;
  }
  printf("total %d, shared %d, signals %d\n", total, *shared_calls, signals);
  MPI_Op_free(&op);
  return MPI_Finalize();
}
