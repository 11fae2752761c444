// Faults that come long after a rank has passed the rate at which communication events stop.
//
//   late right|wrong ROUNDS NAME...
//
// In one late round a line changes its arguments. Under `right` its partner changes with it.
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static int rank, wrong, rounds;
static MPI_Comm comm;
static void *out, *in;

static int is_late(int round) { return round == rounds - rounds / 4; }

// For the side that changes in any case, and for the one that fails to.
static MPI_Datatype changed(int round) { return is_late(round) ? MPI_FLOAT : MPI_INT; }
static MPI_Datatype expected(int round) { return wrong ? MPI_INT : changed(round); }
static int is_odd_one(int round) { return is_late(round) && (rank == 1 || !wrong); }

static void blocking(void) {
  for (int i = 0; i < rounds; i++) {
    if (rank == 0) MPI_Send(out, 1, changed(i), 1, 0, comm);  // [blocking send]
    if (rank == 1) MPI_Recv(in, 1, expected(i), 0, 0, comm, MPI_STATUS_IGNORE);  // [blocking]
  }
}

static void nonblocking(void) {
  for (int i = 0; i < rounds; i++) {
    MPI_Request request;
    if (rank == 0) MPI_Isend(out, 2, changed(i), 1, 0, comm, &request);  // [nonblocking send]
    if (rank == 1) MPI_Irecv(in, 2, expected(i), 0, 0, comm, &request);  // [nonblocking]
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void persistent(void) {
  MPI_Request requests[2];
  if (rank == 0) {
    MPI_Send_init(out, 1, MPI_INT, 1, 0, comm, &requests[0]);
    MPI_Send_init(out, 1, MPI_FLOAT, 1, 0, comm, &requests[1]);  // [persistent send]
  } else {
    MPI_Recv_init(in, 1, MPI_INT, 0, 0, comm, &requests[0]);  // [persistent]
    MPI_Recv_init(in, 1, MPI_FLOAT, 0, 0, comm, &requests[1]);
  }
  for (int i = 0; i < rounds; i++) {
    MPI_Request* request = &requests[i % 2 == 0 || (is_late(i - 1) && (rank == 0 || !wrong))];
    MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void sendrecv(void) {
  MPI_Status status;
  for (int i = 0; i < rounds; i++) {
    if (rank == 0) MPI_Sendrecv(out, 1, changed(i), 1, i, in, 1, MPI_INT, 1, 1, comm, &status);  // [sendrecv send]
    if (rank == 1) MPI_Sendrecv(out, 1, MPI_INT, 0, 1, in, 1, expected(i), 0, i, comm, &status);  // [sendrecv]
  }
}

static void probed(void) {
  for (int i = 0; i < rounds; i++) {
    MPI_Message message;
    if (rank == 0) MPI_Send(out, 1, changed(i), 1, 0, comm);  // [probed send]
    if (rank == 1) MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Mrecv(in, 1, expected(i), &message, MPI_STATUS_IGNORE);  // [probed]
  }
}

// Each message has a new tag and another count.
static void wildcards(void) {
  MPI_Status status;
  for (int i = 0; i < rounds; i++) {
    if (rank == 0) MPI_Send(out, is_late(i) ? 5 : i % 50, changed(i), 1, i, comm);  // [wildcards send]
    if (rank == 1) MPI_Recv(in, 64, expected(i), MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);  // [wildcards]
  }
}

// Both sides have as many messages of each type, with one tag and size. Only their order differs.
static void swapped(void) {
  for (int i = 0; i < 2 * rounds; i++) {
    const int is_float = (i % 2 == 0) != is_odd_one(i / 2);
    if (rank == 0 && is_float) MPI_Send(out, 1, MPI_FLOAT, 1, 0, comm);  // [swapped send]
    if (rank == 0 && !is_float) MPI_Send(out, 1, MPI_INT, 1, 0, comm);  // [swapped back send]
    if (rank == 1 && is_float) MPI_Recv(in, 1, MPI_FLOAT, 0, 0, comm, MPI_STATUS_IGNORE);  // [swapped back]
    if (rank == 1 && !is_float) MPI_Recv(in, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);  // [swapped]
  }
}

// Each message has a datatype of its own.
static void derived(void) {
  for (int i = 0; i < rounds; i++) {
    MPI_Datatype type;
    MPI_Type_vector(2, 1, 2 + i % 30, changed(i), &type);
    MPI_Type_commit(&type);
    if (rank == 0) MPI_Send(out, 1, type, 1, 0, comm);  // [derived send]
    if (rank == 1) MPI_Recv(in, 2, expected(i), 0, 0, comm, MPI_STATUS_IGNORE);  // [derived]
    MPI_Type_free(&type);
  }
}

static void* exchange(void* tag) {
  int value = 0;
  for (int i = 0; i < rounds; i++) {
    const int round = tag == NULL ? 0 : i;
    if (rank == 0) MPI_Send(&value, 1, changed(round), 1, tag != NULL, comm);  // [threads send]
    if (rank == 1) MPI_Recv(&value, 1, expected(round), 0, tag != NULL, comm, MPI_STATUS_IGNORE);  // [threads]
  }
  return NULL;
}

static void threads(void) {
  pthread_t second;
  pthread_create(&second, NULL, exchange, &second);
  exchange(NULL);
  pthread_join(second, NULL);
}

// Always right: receives that end in another order than they match, a packed message, and a struct's prefix.
static void unordered(void) {
  MPI_Datatype pair;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &pair);
  MPI_Type_commit(&pair);
  for (int i = 0; i < rounds; i++) {
    MPI_Request request;
    if (rank == 0) {
      MPI_Send(out, 1, MPI_INT, 1, 0, comm);
      MPI_Send(out, 1, MPI_FLOAT, 1, 0, comm);
      MPI_Send(out, i % 2 ? 4 : 1, i % 2 ? MPI_PACKED : MPI_INT, 1, 1, comm);
    } else {
      MPI_Irecv(out, 1, MPI_INT, 0, 0, comm, &request);
      MPI_Recv(in, 1, MPI_FLOAT, 0, 0, comm, MPI_STATUS_IGNORE);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      MPI_Recv(in, 1, i % 2 ? MPI_FLOAT : pair, 0, 1, comm, MPI_STATUS_IGNORE);
    }
  }
  MPI_Type_free(&pair);
}

static void collectives(void) {
  for (int i = 0; i < rounds; i++) {
    const int odd = is_odd_one(i);
    MPI_Allreduce(out, in, 1, MPI_INT, odd ? MPI_MAX : MPI_SUM, comm);  // [operator]
    MPI_Bcast(in, 1, is_odd_one(i + 1) ? MPI_FLOAT : MPI_INT, i % 2, comm);  // [signature]
    const int counts[] = {1, 2 + (is_late(i) && wrong) + i % 3}, starts[] = {0, 1};
    MPI_Gatherv(out, rank ? 2 + i % 3 : 1, MPI_INT, in, counts, starts, MPI_INT, 0, comm);  // [counts]
  }
}

static void amount(void) {
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  for (int i = 0; i < rounds; i++) MPI_Bcast(in, 1 + is_odd_one(i), MPI_INT, 0, comm);  // [amount]
}

// The message that is too long is not the longest, and the sender runs on.
static void too_long(int is_blocking) {
  for (int i = 0; i < rounds; i++) {
    const int count = is_late(i) ? 9 : 1 + i % 20;
    const int room = count - (is_late(i) && wrong);
    MPI_Request requests[2];
    if (rank == 0) {
      MPI_Send(out, 1, MPI_INT, 1, 0, comm);
      MPI_Send(out, count, MPI_INT, 1, 0, comm);  // [long send]
    } else if (is_blocking) {
      MPI_Recv(in, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
      MPI_Recv(in, room, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);  // [truncated]
    } else {
      MPI_Irecv(in, 1, MPI_INT, 0, 0, comm, &requests[0]);
      MPI_Irecv(out, room, MPI_INT, 0, 0, comm, &requests[1]);  // [pending]
      MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    if (i % 100 == 99) MPI_Barrier(comm);
  }
}

static void truncated(void) { too_long(1); }
static void pending(void) { too_long(0); }

static void returned(void) {
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  too_long(1);
}

#define CASE(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*run)(void);
} cases[] = {CASE(blocking),  CASE(nonblocking), CASE(persistent), CASE(sendrecv), CASE(probed),
             CASE(wildcards), CASE(swapped),     CASE(derived),    CASE(threads),  CASE(unordered),
             CASE(collectives), CASE(amount), CASE(truncated), CASE(pending), CASE(returned)};

int main(int argc, char** argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  wrong = strcmp(argv[1], "wrong") == 0;
  rounds = atoi(argv[2]);
  out = calloc(64, sizeof(int));
  in = calloc(64, sizeof(int));
  // These need not wait for the other rank.
  for (int i = 0; i < 10000; i++) MPI_Barrier(MPI_COMM_SELF);
  for (int word = 3; word < argc; word++) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
      if (strcmp(argv[word], cases[index].name) == 0) cases[index].run();
    }
    MPI_Comm_free(&comm);
  }
  return MPI_Finalize();
}
