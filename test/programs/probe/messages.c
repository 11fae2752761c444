// Two ranks. Each message has its own tag and holds tag, tag + 1, tag + 2; each receive has room for more.
#include <mpi.h>
#include <stdlib.h>

static int outgoing[64][3], incoming[64][8];

static int* message(int tag) {
  for (int index = 0; index < 3; index++) outgoing[tag][index] = tag + index;
  return outgoing[tag];
}

static void send_all(MPI_Comm comm) {
  static char space[1024];
  MPI_Buffer_attach(space, sizeof space);
  MPI_Send(message(1), 3, MPI_INT, 1, 1, comm); /* SEND */
  MPI_Ssend(message(2), 3, MPI_INT, 1, 2, comm);
  MPI_Bsend(message(3), 3, MPI_INT, 1, 3, comm);
  MPI_Request requests[24];
  for (int tag = 4; tag < 20; tag++) MPI_Isend(message(tag), 3, MPI_INT, 1, tag, comm, &requests[tag - 4]);
  MPI_Waitall(16, requests, MPI_STATUSES_IGNORE);
  MPI_Send_init(outgoing[20], 3, MPI_INT, 1, 20, comm, requests);
  for (int round = 0; round < 3; round++) {
    message(20)[2] = round;
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(requests);
}

static void post(int first_tag, int count, MPI_Comm comm, MPI_Request* requests) {
  for (int tag = first_tag; tag < first_tag + count; tag++) {
    MPI_Irecv(incoming[tag], 8, MPI_INT, 0, tag, comm, requests++); /* IRECV */
  }
}

static void receive_all(MPI_Comm comm) {
  MPI_Status status;
  MPI_Recv(incoming[1], 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
  MPI_Probe(0, 2, comm, &status);
  MPI_Recv(incoming[2], 8, MPI_INT, 0, 2, comm, &status);
  if (status.MPI_TAG != 2) exit(2);
  MPI_Message matched;
  MPI_Mprobe(0, 3, comm, &matched, MPI_STATUS_IGNORE);
  MPI_Mrecv(incoming[3], 8, MPI_INT, &matched, MPI_STATUS_IGNORE);

  MPI_Request requests[2];
  int flag = 0, index, done, indices[2];
  while (!flag) MPI_Improbe(0, 4, comm, &flag, &matched, MPI_STATUS_IGNORE);
  MPI_Imrecv(incoming[4], 8, MPI_INT, &matched, requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  post(5, 2, comm, requests);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  post(7, 2, comm, requests);
  for (int left = 2; left > 0; left--) MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  post(9, 2, comm, requests);
  for (int left = 2; left > 0; left -= done) MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
  post(11, 1, comm, requests);
  for (flag = 0; !flag;) MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
  post(12, 2, comm, requests);
  for (flag = 0; !flag;) MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
  post(14, 2, comm, requests);
  for (int left = 2; left > 0; left -= flag) MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE);
  post(16, 2, comm, requests);
  for (int left = 2; left > 0; left -= done) MPI_Testsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
  post(18, 2, comm, requests);
  for (flag = 0; !flag;) MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE);
  incoming[18][0] = -1;
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

  MPI_Recv_init(incoming[20], 8, MPI_INT, 0, 20, comm, requests);
  for (int round = 0; round < 3; round++) {
    MPI_Startall(1, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(requests);

  post(63, 1, comm, requests);
  MPI_Cancel(requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  (rank == 0 ? send_all : receive_all)(MPI_COMM_WORLD);
  MPI_Sendrecv(message(30 + rank), 3, MPI_INT, 1 - rank, 30 + rank, incoming[30], 8, MPI_INT, 1 - rank,
               31 - rank, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(message(40 + rank), 3, MPI_INT, 1 - rank, 40 + rank, 1 - rank, 41 - rank,
                       MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Send(message(50), 3, MPI_INT, MPI_PROC_NULL, 50, MPI_COMM_WORLD);
  MPI_Recv(incoming[50], 8, MPI_INT, MPI_PROC_NULL, 50, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
