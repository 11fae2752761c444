// Three ranks. exchanges [plain|busy|stuck] [GATE]: with a gate, a ring goes on until that file exists.
#include <mpi.h>
#include <string.h>
#include <unistd.h>

enum { kLateMicroseconds = 400000, kBusyTrips = 12000 };

static int rank;

// The others say that they are about to wait, so the late rank is late however busy the machine is.
static void be_late(int late) {
  int nothing = 0, all[3];
  MPI_Gather(&nothing, 1, MPI_INT, all, 1, MPI_INT, late, MPI_COMM_WORLD);
  if (rank == late) usleep(kLateMicroseconds);
}

static void ring(int step) {
  int out[2] = {rank, 100 + step}, in[8];
  MPI_Request requests[2];
  MPI_Irecv(in, 8, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, 2, MPI_INT, (rank + 1) % 3, 1, MPI_COMM_WORLD, &requests[1]);  // RING SEND
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void on_other_communicators(void) {
  MPI_Comm reversed, side, between;
  char text[3] = "ab";
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Comm_set_name(reversed, "re\"versed");
  if (rank == 0) MPI_Send(text, 3, MPI_CHAR, 0, 2, reversed);
  if (rank == 2) MPI_Recv(text, 3, MPI_CHAR, 2, 2, reversed, MPI_STATUS_IGNORE);
  MPI_Bcast(text, 3, MPI_CHAR, 0, reversed);
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &side);
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank == 0, 99, &between);
  if (rank == 0) MPI_Send(text, 1, MPI_CHAR, 1, 3, between);
  if (rank == 2) MPI_Recv(text, 1, MPI_CHAR, 0, 3, between, MPI_STATUS_IGNORE);
  MPI_Comm_free(&between);
  MPI_Comm_free(&side);
  MPI_Comm_free(&reversed);
}

static void with_other_requests(void) {
  MPI_Request request;
  int value = 0;
  if (rank == 1) {
    MPI_Send_init(&value, 1, MPI_INT, 0, 4, MPI_COMM_WORLD, &request);
    for (int start = 0; start < 2; start++) {
      MPI_Start(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Irecv(&value, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  for (int start = 0; rank == 0 && start < 2; start++) {
    MPI_Recv(&value, 1, MPI_INT, 1, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void one_sided(void) {
  int exposed[8] = {0}, local[8] = {0};
  MPI_Win window;
  MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  if (rank == 2) MPI_Put(local, 3, MPI_INT, 1, 0, 3, MPI_INT, window);
  if (rank == 1) MPI_Get(local, 2, MPI_INT, 2, 0, 2, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

// To itself, which needs no second core.
static void be_busy(void) {
  for (int trip = 0, back; trip < kBusyTrips; trip++) {
    MPI_Sendrecv(&trip, 1, MPI_INT, rank, 6, &back, 1, MPI_INT, rank, 6, MPI_COMM_WORLD,  // BUSY
                 MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  double values[5] = {1.5, 2.5, 3.5, 4.5, 5.5}, sums[5];
  const char* mode = argc > 1 ? argv[1] : "plain";
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  be_late(2);
  if (rank == 2) MPI_Send(values, 5, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD);                     // LATE SEND
  if (rank == 0) MPI_Recv(values, 5, MPI_DOUBLE, 2, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // EARLY RECEIVE
  be_late(1);
  MPI_Allreduce(values, sums, 5, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);  // SUM
  for (int step = 0; step < 3; step++) ring(step);
  on_other_communicators();
  with_other_requests();
  one_sided();
  for (int open = argc < 3, step = 3; !open; step++) {
    usleep(50000);
    ring(step);
    open = access(argv[2], F_OK) == 0;
    MPI_Bcast(&open, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  if (strcmp(mode, "busy") == 0 && rank == 1) be_busy();
  if (strcmp(mode, "stuck") == 0)
    MPI_Recv(sums, 1, MPI_DOUBLE, (rank + 1) % 3, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
