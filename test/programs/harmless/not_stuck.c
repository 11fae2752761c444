/* not_stuck SCENARIO: rank 0 waits for a message from rank 1, which seems never to send it. In the scenarios
   that end well, rank 1 goes on once the file $LATE_UNTIL exists. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static int value, leaving;
static sigjmp_buf out;

static int released(void) { return access(getenv("LATE_UNTIL"), F_OK) == 0; }

static void send_late(void) {
  while (!released()) usleep(20000);
  MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

static int flush(MPI_Comm comm, int key, void* attribute, void* extra) { return send_late(), MPI_SUCCESS; }

static int tidy(MPI_Comm comm, int key, void* attribute, void* extra) { return MPI_Comm_size(comm, &value); }

static void report(MPI_Comm* comm, int* error, ...) { send_late(); }

/* MPICH's network library aborts at its next use if a jump has left it, so then the jump is put off. */
static void leave(int signal, siginfo_t* details, void* context) {
  if (signal == SIGALRM && !released() && !leaving) return;
  leaving = 1;
#ifdef MPICH
  Dl_info place;
  void* interrupted = (void*)((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  if (!dladdr(interrupted, &place) || !strstr(place.dli_fname, "libmpich")) return (void)ualarm(1000, 0);
#endif
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  siglongjmp(out, 1);
}

static void at_finalize(MPI_Comm_delete_attr_function* callback) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void wait_in_vain(void) {
  if (!sigsetjmp(out, 1)) MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void second_rank(const char* scenario) {
  const struct itimerval often = {{0, 100000}, {0, 100000}}, never = {};
  const struct itimerspec also_often = {{0, 100000000}, {0, 100000000}};
  timer_t timer;
  MPI_Errhandler handler;
  const struct sigaction action = {.sa_sigaction = leave, .sa_flags = SA_SIGINFO};
  sigaction(SIGALRM, &action, NULL);
  sigaction(SIGUSR1, &action, NULL);
  if (!strcmp(scenario, "finalize")) return at_finalize(flush);
  if (!strcmp(scenario, "finished-callback")) return at_finalize(tidy);
  if (!strcmp(scenario, "handler")) {
    MPI_Comm_create_errhandler(report, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Recv(&value, -1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return;
  }
  if (!strcmp(scenario, "unknown")) {
    /* The test has given MPI_Ssend this name. */
    int (*send)(void*, int, MPI_Datatype, int, int, MPI_Comm) = dlsym(RTLD_DEFAULT, "MPI_SsfMd");
    send(&value, 1, MPI_INT, 0, 2, MPI_COMM_WORLD);
  }
  if (!strcmp(scenario, "alarm")) alarm(1000);
  if (!strcmp(scenario, "interval")) setitimer(ITIMER_REAL, &often, NULL);
  timer_create(CLOCK_MONOTONIC, NULL, &timer);
  if (!strcmp(scenario, "posix")) timer_settime(timer, 0, &also_often, NULL);
  if (!strcmp(scenario, "cleared")) {
    alarm(1000), alarm(0);
    timer_settime(timer, 0, &also_often, NULL), timer_delete(timer);
  }
  wait_in_vain();
  setitimer(ITIMER_REAL, &never, NULL);
  timer_delete(timer);
  send_late();
}

int main(int argc, char** argv) {
  int rank;
  sigset_t signals;
  /* The library's threads inherit this, so the signals go to the main one. */
  sigemptyset(&signals), sigaddset(&signals, SIGALRM), sigaddset(&signals, SIGUSR1);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  MPI_Init(&argc, &argv);
  sigprocmask(SIG_UNBLOCK, &signals, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) second_rank(argv[1]);
  if (rank == 0 && !strcmp(argv[1], "unknown"))
    MPI_Recv(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
