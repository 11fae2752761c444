// threads LEVEL NAME...: what two threads do at a thread level from 0 (single) to 3 (multiple).
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int rank, value;
static MPI_Request request;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_t start(void* (*work)(void*), void* argument) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, argument);
  return thread;
}

static void on_second(void* (*work)(void*)) { pthread_join(start(work, NULL), NULL); }

static void on_both(void* (*work)(void*), void* first, void* second) {
  const pthread_t thread = start(work, second);
  work(first);
  pthread_join(thread, NULL);
}

// Each waits for a request that the other may have made.
static void* take_turns(void* unused) {
  for (int i = 0; i < 6000; i++) {
    pthread_mutex_lock(&lock);
    MPI_Barrier(MPI_COMM_SELF);  // [turns]
    MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_SELF);  // [more turns]
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Start(&request);
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

static void turns(void) {
  MPI_Recv_init(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  MPI_Start(&request);
  on_both(take_turns, NULL, NULL);
  MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

static void* ask_freely(void* unused) {
  int answer;
  MPI_Initialized(&answer);
  MPI_Finalized(&answer);
  MPI_Query_thread(&answer);
  MPI_Is_thread_main(&answer);
  MPI_Get_version(&answer, &answer);
  return unused;
}

static void* ask_for_rank(void* unused) {
  MPI_Comm_rank(MPI_COMM_WORLD, &value);  // [rank]
  return unused;
}

static void* finalize(void* unused) {
  MPI_Finalize();  // [finalize]
  return unused;
}

static void* synchronise(void* comm) {
  for (int i = 0; i < 20; i++) MPI_Barrier(*(MPI_Comm*)comm);  // [barrier]
  return NULL;
}

static void* await(void* unused) {
  MPI_Request own = request;
  MPI_Wait(&own, MPI_STATUS_IGNORE);  // [request]
  return unused;
}

// An operator runs while its call is under way.
static void reduce_with(MPI_User_function* function) {
  MPI_Op op;
  MPI_Op_create(function, 1, &op);
  MPI_Reduce_local(&rank, &value, 1, MPI_INT, op);  // [reduce]
  MPI_Op_free(&op);
}

static void* synchronise_alone(void* unused) { return synchronise(&(MPI_Comm){MPI_COMM_SELF}); }
static void intrude(void* in, void* inout, int* count, MPI_Datatype* type) { on_second(synchronise_alone); }
static void crash(void* in, void* inout, int* count, MPI_Datatype* type) { raise(SIGSEGV); }

static void run(const char* name) {
  MPI_Comm comms[2] = {MPI_COMM_WORLD, MPI_COMM_WORLD};
  if (strcmp(name, "turns") == 0) turns();
  if (strcmp(name, "free") == 0) on_second(ask_freely);
  if (strcmp(name, "rank") == 0) on_second(ask_for_rank);
  if (strcmp(name, "second") == 0) on_second(synchronise_alone);
  if (strcmp(name, "overlap") == 0) reduce_with(intrude);
  if (strcmp(name, "crash") == 0) reduce_with(crash);
  if (strcmp(name, "apart") == 0) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    on_both(synchronise, &comms[0], &comms[1]);
    synchronise(&comms[1]);
    MPI_Comm_free(&comms[1]);
  }
  // Neither returns, so that the calls are sure to overlap.
  if (strcmp(name, "stuck") == 0) {
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    on_both(rank == 0 ? synchronise : await, &comms[0], &comms[1]);
  }
  if (strcmp(name, "finalize") == 0) {
    on_second(finalize);
    exit(0);
  }
}

int main(int argc, char** argv) {
  const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE};
  int provided;
  MPI_Init_thread(&argc, &argv, levels[atoi(argv[1])], &provided);  // [init]
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int word = 2; word < argc; word++) run(argv[word]);
  return MPI_Finalize();
}
