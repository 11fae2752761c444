// Receives from any source on three ranks. Each marked line has a race, and no other.
#include <mpi.h>

enum { kHeader = 1, kBody, kGo };

static int rank, value;
static MPI_Comm comm;
static MPI_Status status;

static void send(int peer, int tag) { MPI_Send(&rank, 1, MPI_INT, peer, tag, comm); }  // [send]
static void receive(int peer, int tag) { MPI_Recv(&value, 1, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE); }

static void header_and_body(void) {
  for (int i = 0; rank == 0 && i < 2; i++) {
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, kHeader, comm, &status);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, kBody, comm, &status);  // [body]
  }
  if (rank > 0) send(0, kHeader), send(0, kBody);
}

static void body_from_its_source(void) {
  for (int i = 0; rank == 0 && i < 2; i++) {
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
    receive(status.MPI_SOURCE, kBody);
  }
  if (rank > 0) send(0, kHeader), send(0, kBody);
}

static void steps_that_overlap(void) {
  for (int step = 0; step < 20; step++) {
    for (int i = 0; rank == 0 && i < 2; i++)
      MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &status);  // [steps]
    if (rank > 0) send(0, 0);
  }
}

// In every other step only rank 1 sends.
static void steps_kept_apart(void) {
  for (int step = 0; step < 20; step++) {
    MPI_Request requests[2];
    int values[2];
    const int senders = 1 + step % 2;
    for (int i = 0; rank == 0 && i < senders; i++)
      MPI_Irecv(&values[i], 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &requests[i]);
    if (rank == 0) MPI_Waitall(senders, requests, MPI_STATUSES_IGNORE);
    if (rank > 0 && rank <= senders) send(0, 0);
    MPI_Barrier(comm);
  }
}

// Rank 2 sends once rank 1's synchronous send has been matched.
static void handed_on(void) {
  if (rank == 0) MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &status), receive(2, 0);
  if (rank == 1) MPI_Ssend(&rank, 1, MPI_INT, 0, 0, comm), send(2, kGo);
  if (rank == 2) receive(1, kGo), send(0, 0);
}

static void probed(void) {
  if (rank > 0) return send(0, 0);
  MPI_Probe(MPI_ANY_SOURCE, 0, comm, &status);  // [probe]
  receive(status.MPI_SOURCE, 0);
  receive(3 - status.MPI_SOURCE, 0);
}

int main(int argc, char** argv) {
  void (*cases[])(void) = {
      header_and_body, body_from_its_source, steps_that_overlap, steps_kept_apart, handed_on, probed};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (unsigned index = 0; index < sizeof cases / sizeof *cases; index++) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    cases[index]();
    MPI_Comm_free(&comm);
  }
  return MPI_Finalize();
}
