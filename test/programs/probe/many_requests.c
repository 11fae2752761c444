// Waits for any of many receives again and again, while it drops, moves, ends and replaces some. Its last
// wait does not return: it prints that one's tags first. With an argument, the requests are persistent.
#include <mpi.h>
#include <stdio.h>

enum { POSTED = 200 };
static MPI_Request requests[POSTED];
static int tags[POSTED], values[2 * POSTED], count = POSTED, persistent;

static void post(int index, int tag) {
  tags[index] = tag;
  (persistent ? MPI_Recv_init : MPI_Irecv)(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[index]);
  if (persistent) MPI_Start(&requests[index]);
}

static void send(int index) { MPI_Send(&index, 1, MPI_INT, 0, tags[index], MPI_COMM_SELF); }

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  persistent = argc > 1;
  for (int index = 0; index < POSTED; index++) post(index, index);
  for (int step = 0, index; step < 40; step++) {
    send(step);
    MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
    if (step % 2 == 0 && persistent) MPI_Start(&requests[index]);
    if (step % 2 == 0 && !persistent) post(index, POSTED + step);
    if (step % 2 == 1) tags[index] = -1;
    if (step == 21) {
      // This ends one behind the wait's back, and its handle comes back for the next.
      send(100);
      MPI_Wait(&requests[100], MPI_STATUS_IGNORE);
      post(100, POSTED + step);
    }
    // The request in the middle stays pending, and is no longer waited for.
    if (step % 5 == 0) requests[60 + step] = requests[--count], tags[60 + step] = tags[count];
  }
  for (int index = 0; index < count; index++) {
    if (tags[index] >= 0) printf("%d ", tags[index]);
  }
  puts("last");
  fflush(stdout);
  int index;
  MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE); /* LAST */
  return MPI_Finalize();
}
