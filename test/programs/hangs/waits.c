// waits SCENARIO hang|twin: a deadlock, or the correct program nearest to it. In a twin one rank is late
// until the file named by LATE_UNTIL exists, so the others wait just as they do in the deadlock.
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define LARGE (1 << 20)

static int rank, hang, value, other;
static int large[LARGE];

static void be_late(void) {
  while (access(getenv("LATE_UNTIL"), F_OK) != 0) usleep(20000);
}

static void send_int(int peer, int tag, MPI_Comm comm) { MPI_Send(&value, 1, MPI_INT, peer, tag, comm); }

static void receive_int(int peer, int tag) {
  MPI_Recv(&value, 1, MPI_INT, peer, tag, WORLD, MPI_STATUS_IGNORE);  // RECEIVE
}

static void tag(void) {
  value = 42;
  if (rank == 0) {
    MPI_Buffer_attach(large, sizeof large);
    MPI_Bsend(&value, 1, MPI_INT, 1, 8, WORLD);  // BUFFERED
    if (!hang) be_late(), send_int(1, 7, WORLD);
    receive_int(1, 0);
  } else {
    receive_int(0, 7);
    receive_int(0, 8);
    send_int(0, 0, WORLD);
  }
}

static void communicator(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_set_name(copy, "halo");
  if (rank == 0 && !hang) be_late();
  if (rank == 0) send_int(1, 7, hang ? copy : WORLD);
  if (rank == 1) receive_int(0, 7);
  MPI_Comm_free(&copy);
}

// So many messages come first that most are missing from the history.
static void sends(void) {
  for (int step = 0; step < 5000; ++step) {
    if (rank == 0) send_int(1, step, WORLD);
    if (rank == 1) receive_int(0, step);
  }
  if (rank == 1 && !hang) be_late(), MPI_Recv(large, LARGE, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Send(large, LARGE, MPI_INT, 1 - rank, 0, WORLD);
  if (rank == 0) MPI_Recv(large, LARGE, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void wildcard(void) {
  if (rank == 0) {
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    receive_int(MPI_ANY_SOURCE, MPI_ANY_TAG);
    send_int(1, 0, WORLD);
  } else if (rank == 1 || hang) {
    receive_int(0, 0);
  } else {
    be_late(), send_int(0, 5, WORLD);
  }
}

// Rank 2 is late in both. That cannot save a wait for all, and does save a wait for any.
static void requests(void) {
  if (rank == 0) {
    MPI_Request both[2];
    int index;
    MPI_Irecv(&other, 1, MPI_INT, 1, 0, WORLD, &both[0]);
    MPI_Irecv(large, 1, MPI_INT, 2, 0, WORLD, &both[1]);
    if (!hang) MPI_Waitany(2, both, &index, MPI_STATUS_IGNORE), send_int(1, 0, WORLD);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
  } else {
    if (rank == 1) receive_int(0, 0);
    if (rank == 2) be_late();
    send_int(0, 0, WORLD);
  }
}

static void exchange(void) {
  if (rank == 1 && !hang) be_late();
  MPI_Sendrecv(&value, 1, MPI_INT, 1 - rank, 1, &other, 1, MPI_INT, 1 - rank, 1 + hang, WORLD,
               MPI_STATUS_IGNORE);
}

static void collectives(void) {
  MPI_Comm pair;
  MPI_Comm_split(WORLD, 0, -rank, &pair);
  if (rank == 1 && !hang) be_late();
  if (rank == 1 && hang) MPI_Bcast(&value, 1, MPI_INT, 1, pair);
  MPI_Request request;
  MPI_Ibarrier(pair, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&pair);
}

static void merge(void) {
  MPI_Comm inter, merged;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 5, &inter);
  if (rank == 1 && hang) receive_int(0, 0);
  if (rank == 1) be_late();
  MPI_Intercomm_merge(inter, rank, &merged);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&inter);
}

static void finalize(void) {
  if (rank == 1 && !hang) be_late();
  if (rank == 0 || !hang) MPI_Barrier(WORLD);
}

static void* send_late(void* unused) {
  be_late(), send_int(1, 0, WORLD);
  return unused;
}

static void* sleep_for_ever(void* unused) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&mutex);
  for (;;) pthread_cond_wait(&never, &mutex);
  return unused;
}

static void threads(void) {
  pthread_t thread;
  if (rank == 0) pthread_create(&thread, NULL, hang ? sleep_for_ever : send_late, NULL);
  receive_int(1 - rank, 0);
  if (rank == 1) send_int(0, 0, WORLD);
  if (rank == 0) pthread_join(thread, NULL);
}

static void polling(void) {
  int found = 0;
  while (rank == 0 && !hang && access(getenv("LATE_UNTIL"), F_OK) != 0) {
    MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
    usleep(1000);
  }
  if (rank == 0 && !hang) send_int(1, 0, WORLD);
  if (rank == 1 || hang) receive_int(1 - rank, 0);
}

static void slow_sum(void* in, void* inout, int* count, MPI_Datatype* type) { be_late(); }

// In the twin all have entered, and it just takes long.
static void operator(void) {
  MPI_Op op;
  MPI_Op_create(slow_sum, 1, &op);
  if (rank == 1 && hang) receive_int(0, 0);
  MPI_Allreduce(&value, &other, 1, MPI_INT, op, WORLD);
  MPI_Op_free(&op);
}

static void window(const char* kind) {
  MPI_Win window;
  MPI_Group everyone, peer;
  int* memory;
  int peer_rank = 1 - rank;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Comm_group(WORLD, &everyone);
  MPI_Group_incl(everyone, 1, &peer_rank, &peer);
  if (strcmp(kind, "lock") == 0) {
    if (rank == 1) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window), MPI_Win_flush(0, window);
    MPI_Barrier(WORLD);
  }
  if (rank == 1) hang ? receive_int(0, 0) : be_late();
  if (strcmp(kind, "fence") == 0) {
    MPI_Win_fence(0, window);
  } else if (strcmp(kind, "lock") == 0) {
    if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Win_unlock(0, window);
  } else if (rank == 0) {
    MPI_Win_post(peer, 0, window);
    MPI_Win_wait(window);
  } else {
    MPI_Win_start(peer, 0, window);
    MPI_Win_complete(window);
  }
  MPI_Win_free(&window);
  MPI_Group_free(&peer);
  MPI_Group_free(&everyone);
}

static void fence(void) { window("fence"); }
static void exposure(void) { window("exposure"); }
static void lock(void) { window("lock"); }

int main(int argc, char** argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                  &provided);
  MPI_Comm_rank(WORLD, &rank);
  hang = strcmp(argv[2], "hang") == 0;
#define SCENARIO(name) \
  if (strcmp(argv[1], #name) == 0) name()
  SCENARIO(tag);
  SCENARIO(communicator);
  SCENARIO(sends);
  SCENARIO(wildcard);
  SCENARIO(requests);
  SCENARIO(exchange);
  SCENARIO(collectives);
  SCENARIO(merge);
  SCENARIO(finalize);
  SCENARIO(threads);
  SCENARIO(polling);
  SCENARIO(operator);
  SCENARIO(fence);
  SCENARIO(exposure);
  SCENARIO(lock);
  return MPI_Finalize();
}
