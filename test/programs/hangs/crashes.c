// crashes SCENARIO: rank 1 fails, or seems to, while rank 0 waits for it.
#include <mpi.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char* scenario;
static volatile int* page;
static sigjmp_buf recovery;
static struct sigaction replaced;

static int is(const char* name) { return strcmp(scenario, name) == 0; }

static void store(volatile int* target) {
  *target = 1;  // FAULT
}

// clang-format off
static int recurse(int depth) { volatile char frame[512] = {0}; return recurse(depth + 1) + frame[0]; }  // OVERFLOW
// clang-format on

static void say_and_exit(int signal) {
  write(1, "handled\n", 8);
  _exit(42);
}

static void pass_on(int signal, siginfo_t* info, void* context) {
  write(1, "handled\n", 8);
  sigaction(signal, &replaced, NULL);
}

static void mend(int signal) { mprotect((void*)page, 4096, PROT_READ | PROT_WRITE); }
static void jump(int signal) { siglongjmp(recovery, 1); }

static void fail(void) {
  int value = 0;
  if (is("fault") || is("early-handler") || is("late-handler")) store(NULL);
  if (is("overflow")) recurse(0);
  if (is("null-call")) ((void (*)(void))page)();                         // NULL_CALL
  if (is("abort")) abort();                                              // C_ABORT
  if (is("mpi-abort")) MPI_Abort(MPI_COMM_WORLD, 17);                    // MPI_ABORT
  if (is("exit")) exit(3);                                               // EXIT
  if (is("error")) MPI_Send(&value, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);  // ERROR
  if (is("kill")) usleep(300000), raise(SIGKILL);
  if (is("recover")) {
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, mend);
    MPI_Comm_size(MPI_COMM_WORLD, &value);
    store(page);
    signal(SIGSEGV, jump);
    MPI_Comm_size(MPI_COMM_WORLD, &value);
    if (sigsetjmp(recovery, 1) == 0) store(NULL);
  }
}

int main(int argc, char** argv) {
  int rank;
  scenario = argv[1];
  if (is("early-handler")) signal(SIGSEGV, say_and_exit);
  MPI_Init(&argc, &argv);
  if (is("late-handler")) {
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &replaced);
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) fail();  // CALLER
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
