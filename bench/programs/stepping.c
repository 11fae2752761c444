// The program that the debugger's benchmark stops in. With an argument, each rank leaves its pid in that
// folder and waits for a debugger to clear `held`, as is the custom with one gdb for each rank.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static volatile int held = 1;

static void await_debugger(const char* folder) {
  char file[4096];
  snprintf(file, sizeof file, "%s/%d", folder, getpid());
  fclose(fopen(file, "w"));
  while (held) usleep(20000);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc > 1) await_debugger(argv[1]);
  volatile long sum = 0;  // BREAK
  for (;;) {
    sum += 1;
    sum *= 3;
    sum %= 1000;
  }
}
