// stand FILE: rank 1 computes until the byte in FILE is not zero, and the others wait for it. Meanwhile
// threads of rank 0 sit in system calls that a careless tracer would disturb, and it counts the signals that
// it sends itself.
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int disturbed, received, sent, done;
static int ends[2];

static void count(int signal) { signal == SIGCONT ? ++disturbed : ++received; }

static void* sleep_long(void* unused) { return sleep(1000), ++disturbed, NULL; }

static void* wait_for_events(void* unused) {
  struct epoll_event event;
  return epoll_wait(epoll_create1(0), &event, 1, -1), ++disturbed, NULL;
}

static void* wait_for_signal(void* unused) {
  sigset_t set;
  sigemptyset(&set);
  return sigtimedwait(&set, NULL, &(struct timespec){1000, 0}), ++disturbed, NULL;
}

static void* fill_pipe(void* unused) {
  static char bytes[1 << 20];
  return write(ends[1], bytes, sizeof bytes), ++disturbed, NULL;
}

static void* send_signals(void* unused) {
  for (; !done; usleep(200)) sent += pthread_kill(pthread_self(), SIGRTMIN) == 0;
  return NULL;
}

static void newton(volatile char* flag) {
  while (!*flag) continue;  // COMPUTES
}

int main(int argc, char** argv) {
  int rank, provided;
  pthread_t thread, sender;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char* flag = mmap(NULL, 1, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY), 0);
  signal(SIGCONT, count);
  if (rank == 0) {
    signal(SIGRTMIN, count);
    pipe(ends);
    void* (*const sleepers[])(void*) = {sleep_long, wait_for_events, wait_for_signal, fill_pipe};
    for (int index = 0; index < 4; ++index) pthread_create(&thread, NULL, sleepers[index], NULL);
    pthread_create(&sender, NULL, send_signals, NULL);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  printf("ready: rank %d is %d\n", rank, (int)getpid());
  fflush(stdout);
  nice(10);                     // Other tests need the cores more.
  if (rank == 1) newton(flag);  // CALLS
  MPI_Barrier(MPI_COMM_WORLD);  // WAITS
  done = 1;
  if (rank == 0) pthread_join(sender, NULL);
  printf("rank %d: %d disturbed, %d signals lost\n", rank, disturbed, sent - received);
  return MPI_Finalize();
}
