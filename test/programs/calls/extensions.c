// Correct uses of calls from MPI 4.1 and of the libraries' extensions. Each part runs where the library has
// it.
#include <mpi.h>
#include <stddef.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#define WORLD MPI_COMM_WORLD
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION >= 50000000
#define MPICH_5
#endif

static int rank, peer;

static void use_and_free(MPI_Comm comm) {
  int one = 1, sum;
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
  MPI_Comm_free(&comm);
}

// Leaves a freed handle for the next constructor to use again.
static void free_a_communicator(void) {
  MPI_Comm comm;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Comm_free(&comm);
}

static int query(void* state, MPI_Status* status) {
  status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_BYTE, 0);
}
static int release(void* state) { return MPI_SUCCESS; }
static int cancel(void* state, int complete) { return MPI_SUCCESS; }

static void requests_without_messages(void) {
  MPI_Comm comm;
  MPI_Request requests[2];
  MPI_Comm_idup(WORLD, &comm, &requests[0]);
  MPI_Grequest_start(query, release, cancel, NULL, &requests[1]);
  MPI_Grequest_complete(requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  use_and_free(comm);
}

// Open MPI gives the request a new handle while the last start's message is still in the buffer.
static void restarted_buffered_send(void) {
  enum { COUNT = 50000, STARTS = 3 };
  static int data[COUNT];
  static char room[STARTS * (sizeof data + 1024)];
  if (rank == 0) {
    MPI_Request request;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend_init(data, COUNT, MPI_INT, 1, 1, WORLD, &request);
    for (int start = 0; start < STARTS; start++) {
      MPI_Start(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
  }
  MPI_Barrier(WORLD);
  for (int start = 0; rank == 1 && start < STARTS; start++)
    MPI_Recv(data, COUNT, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
  void* address;
  int size;
  if (rank == 0) MPI_Buffer_detach(&address, &size);
}

// The wait returns whether or not the send was cancelled, and only then is the other rank told to receive.
static void cancelled_send(void) {
  enum { COUNT = 250 };  // Too many to be over at once, and few enough to be buffered.
  int data[COUNT] = {0}, cancelled;
  MPI_Request request;
  MPI_Status status;
  if (rank == 0) {
    MPI_Isend(data, COUNT, MPI_INT, 1, 2, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    MPI_Send(&cancelled, 1, MPI_INT, 1, 3, WORLD);
  } else {
    MPI_Recv(&cancelled, 1, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE);
    if (!cancelled) MPI_Recv(data, COUNT, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
  }
}

#ifdef MPICH_5
// A received buffer is sent on before the wait, since its end was learnt in another way.
static void statuses(void) {
  for (int way = 0; way < 4; way++) {
    int data[4] = {way}, done = 0, index;
    MPI_Request request;
    if (rank == 0) {
      MPI_Send(data, 1, MPI_INT, 1, 4, WORLD);
      MPI_Recv(data, 1, MPI_INT, 1, 4, WORLD, MPI_STATUS_IGNORE);
      continue;
    }
    MPI_Irecv(data, 4, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, &request);
    while (!done) {
      if (way == 0) MPI_Request_get_status_all(1, &request, &done, MPI_STATUSES_IGNORE);
      if (way == 1) MPI_Request_get_status_any(1, &request, &index, &done, MPI_STATUS_IGNORE);
      if (way == 2) MPI_Request_get_status_some(1, &request, &done, &index, MPI_STATUSES_IGNORE);
      if (way == 3) MPIX_Stream_progress(MPIX_STREAM_NULL), done = MPIX_Request_is_complete(request);
    }
    MPI_Send(data, 1, MPI_INT, 0, 4, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void flushed_buffer(void) {
  char room[1024];
  void* address;
  int size, in;
  MPI_Request request;
  MPI_Comm_attach_buffer(WORLD, room, sizeof room);
  MPI_Bsend(&rank, 1, MPI_INT, peer, 5, WORLD);
  MPI_Recv(&in, 1, MPI_INT, peer, 5, WORLD, MPI_STATUS_IGNORE);
  MPI_Comm_flush_buffer(WORLD);
  MPI_Comm_iflush_buffer(WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_detach_buffer(WORLD, &address, &size);
}

static void add(void* in, void* inout, MPI_Count count, MPI_Datatype type, void* state) {
  *(int*)inout += *(int*)in;
}
static void destroy(void* state) {}
static void add_plainly(void* in, void* inout, int* count, MPI_Datatype* type) {}

static void streams_and_operators(void) {
  MPI_Comm comm;
  MPIX_Stream stream = MPIX_STREAM_NULL;
  free_a_communicator();
  MPIX_Stream_comm_create(WORLD, stream, &comm);
  use_and_free(comm);

  int value = 7, sum;
  MPIX_Stream_comm_create_multiplex(WORLD, 1, &stream, &comm);
  if (rank == 0) MPIX_Stream_send(&value, 1, MPI_INT, 1, 0, comm, 0, 0);
  if (rank == 1) MPIX_Stream_recv(&value, 1, MPI_INT, 0, 0, comm, 0, 0, MPI_STATUS_IGNORE);
  // It is never freed: in doing so MPICH 5 reads in front of a table, and crashes on some heaps.

  MPI_Op op;
  MPI_Op_create(add_plainly, 1, &op);
  MPI_Op_free(&op);
  MPIX_Op_create_x(add, destroy, 1, NULL, &op);
  MPI_Allreduce(&value, &sum, 1, MPI_INT, op, WORLD);
  MPI_Op_free(&op);
}
#endif

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  peer = 1 - rank;
  requests_without_messages();
  restarted_buffered_send();
  cancelled_send();
#ifdef MPICH_5
  statuses();
  flushed_buffer();
  streams_and_operators();
#elif OMPI_MAJOR_VERSION >= 5
  MPI_Comm comm;
  free_a_communicator();
  MPIX_Comm_shrink(WORLD, &comm);
  use_and_free(comm);
#endif
  return MPI_Finalize();
}
