// stalls SCENARIO: ranks that poll, or wait beside a thread. Those that can end do so once the file named by
// LATE_UNTIL exists.
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define LARGE (1 << 19)

static int rank, value, out[LARGE], in[LARGE];

static int released(void) { return access(getenv("LATE_UNTIL"), F_OK) == 0; }

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void compute(double seconds) {
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
  }
}

static void send_int(int peer, int tag) { MPI_Send(&value, 1, MPI_INT, peer, tag, WORLD); }  // SEND
static void receive_int(int peer, int tag) {
  MPI_Recv(&value, 1, MPI_INT, peer, tag, WORLD, MPI_STATUS_IGNORE);
}

static int probe(int peer, int tag) {
  int found;
  MPI_Iprobe(peer, tag, WORLD, &found, MPI_STATUS_IGNORE);  // PROBE
  return found;
}

// Rank 0 polls, with naps and queries, for another tag than was sent, until it gives up.
static void napping(void) {
  if (rank == 1) send_int(0, 8), receive_int(0, 0);
  if (rank == 1) return;
  while (!probe(1, 7) && !released()) MPI_Comm_rank(WORLD, &rank), usleep(300000);
  receive_int(1, 8);
  send_int(1, 0);
}

// The large transfers finish, and stay pending beside the receive that nothing matches.
static void halo(void) {
  MPI_Request requests[3];
  MPI_Irecv(in, LARGE, MPI_INT, 1 - rank, 1, WORLD, &requests[0]);
  MPI_Isend(out, LARGE, MPI_INT, 1 - rank, 1, WORLD, &requests[1]);
  MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 2, WORLD, &requests[2]);
  for (int done = 0; !done;) MPI_Testall(3, requests, &done, MPI_STATUSES_IGNORE);
}

static void computing(void) {
  if (rank == 1) return receive_int(0, 0);
  while (!probe(1, 0) && !released()) compute(200e-6);
  send_int(1, 0);
}

static void sleeping(void) {
  while (rank == 0 && !probe(1, 0)) usleep(1000);
  while (rank == 1 && !released()) usleep(20000);
  rank == 0 ? receive_int(1, 0) : send_int(0, 0);
}

static void* send_after_work(void* unused) {
  while (!released()) compute(1e-3);
  send_int(1, 0);
  return unused;
}

static void worker(void) {
  pthread_t thread;
  if (rank == 0) pthread_create(&thread, NULL, send_after_work, NULL);
  receive_int(1 - rank, 0);
  rank == 0 ? (void)pthread_join(thread, NULL) : send_int(0, 0);
}

static void* listen(void* unused) {
  while (!probe(1 - rank, 0)) usleep(1000);
  receive_int(1 - rank, 0);
  return unused;
}

static void listener(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, listen, NULL);
  while (!released()) usleep(20000);
  send_int(1 - rank, 0);
  pthread_join(thread, NULL);
}

int main(int argc, char** argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(WORLD, &rank);
#define SCENARIO(name) \
  if (strcmp(argv[1], #name) == 0) name()
  SCENARIO(napping);
  SCENARIO(halo);
  SCENARIO(computing);
  SCENARIO(sleeping);
  SCENARIO(worker);
  SCENARIO(listener);
  return MPI_Finalize();
}
